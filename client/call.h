// What all the library's calls have in common. Not installed.
#pragma once

#include <functional>
#include <stop_token>

#include "client/client.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "lanewise/v1/service.grpc.pb.h"
#include "proto/rpc_status.h"
#include "proto/status.h"

namespace lanewise {

// The context of one call, with the caller's deadline and cancellation.
class Call {
 public:
  explicit Call(const CallOptions& options)
      : on_stop_(options.stop, [this] { context_.TryCancel(); }) {
    if (options.deadline != absl::InfiniteFuture()) {
      context_.set_deadline(absl::ToChronoTime(options.deadline));
    }
  }

  grpc::ClientContext* context() { return &context_; }

 private:
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
};

template <typename Request, typename Response>
absl::StatusOr<Response> Unary(const std::shared_ptr<grpc::Channel>& channel,
                               grpc::Status (v1::Lanewise::Stub::*method)(grpc::ClientContext*,
                                                                          const Request&,
                                                                          Response*),
                               const Request& request, const CallOptions& options) {
  Call call(options);
  Response response;
  RETURN_IF_ERROR(
      FromGrpc((v1::Lanewise::Stub(channel).*method)(call.context(), request, &response)));
  return response;
}

}  // namespace lanewise
