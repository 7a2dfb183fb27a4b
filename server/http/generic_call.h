// A gRPC call of a method that is known only by its descriptor, with messages as bytes.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace google::protobuf {
class MethodDescriptor;
}  // namespace google::protobuf

namespace grpc {
class Channel;
}  // namespace grpc

namespace lanewise::http {

struct GenericCall {
  const google::protobuf::MethodDescriptor& method;
  std::string_view request;
  std::string_view authorization;  // Sent as that metadata unless it is empty.
  std::function<void(std::string)> on_response;
  std::function<bool()> should_cancel;  // Is asked several times a second.
};

// Returns when the call has ended.
absl::Status Invoke(const std::shared_ptr<grpc::Channel>& channel, const GenericCall& call);

}  // namespace lanewise::http
