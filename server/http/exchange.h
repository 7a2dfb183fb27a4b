// One HTTP request and its response, as a handler sees them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace lanewise::http {

struct Request {
  // Empty if it is absent. `name` is in lower case.
  std::string_view Header(const std::string& name) const {
    auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }

  std::string method;
  std::string path;  // Without the query.
  // The values of a header that is repeated are joined by commas.
  std::map<std::string, std::string> headers;
};

struct Head {
  int status = 200;
  std::string_view content_type;
  std::vector<std::pair<std::string, std::string>> headers;
};

// A handler calls either Send(), or BeginStream() and then SendPart() any number of times.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual const Request& request() const = 0;
  // The body is not read until it is asked for, so a request that is refused costs no memory.
  // Fails with OUT_OF_RANGE if it is too long.
  virtual absl::StatusOr<std::string> ReadBody() = 0;

  virtual void Send(const Head& head, std::string_view body) = 0;
  virtual void BeginStream(const Head& head) = 0;
  virtual void SendPart(std::string_view part) = 0;

  // Whether the client has gone, or the server is stopping.
  virtual bool IsAbandoned() = 0;
};

// Is called on many threads at once.
using Handler = std::function<void(Exchange&)>;

}  // namespace lanewise::http
