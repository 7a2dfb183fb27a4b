// Maps HTTP to the gRPC service, for every method alike. docs/dashboard.md has the protocol.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/http/exchange.h"
#include "server/http/generic_call.h"

namespace lanewise::http {

class Gateway {
 public:
  // Gets a request's Authorization header before its body is read.
  using TokenCheck = std::function<absl::Status(std::string_view)>;

  Gateway(std::shared_ptr<grpc::Channel> channel, TokenCheck check_token)
      : channel_(std::move(channel)), check_token_(std::move(check_token)) {}

  // Calls the method `name` with the request in the body, and sends its response.
  void Forward(std::string_view name, Exchange& exchange) const;
  // Sends the text of GetMetrics, for Prometheus.
  void SendMetrics(Exchange& exchange) const;

 private:
  absl::Status Call(const google::protobuf::MethodDescriptor& method, std::string_view request,
                    Exchange& exchange, std::function<void(std::string)> on_response) const;

  std::shared_ptr<grpc::Channel> channel_;
  TokenCheck check_token_;
};

// Sends `error` as JSON. The HTTP status is the one that goes with its code, unless `head` has one
// for an error.
void SendError(Exchange& exchange, const absl::Status& error, Head head = {});

}  // namespace lanewise::http
