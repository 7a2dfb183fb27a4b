#include "server/http/generic_call.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "proto/rpc_status.h"

namespace lanewise::http {
namespace {

constexpr std::chrono::milliseconds kCancelCheckInterval(100);

std::string ToString(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  (void)buffer.Dump(&slices);
  std::string bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices) bytes.append(slice.begin(), slice.end());
  return bytes;
}

}  // namespace

absl::Status Invoke(const std::shared_ptr<grpc::Channel>& channel, const GenericCall& call) {
  // gRPC aborts the process on metadata that is not printable ASCII.
  if (!std::ranges::all_of(call.authorization, absl::ascii_isprint)) {
    return absl::UnauthenticatedError("the token has characters that no token has");
  }
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  if (!call.authorization.empty()) {
    context.AddMetadata("authorization", std::string(call.authorization));
  }
  // One operation is in flight at a time, so its tag says nothing.
  void* tag = &queue;
  auto succeeds = [&] {
    bool ok = false;
    while (true) {
      const auto deadline = std::chrono::system_clock::now() + kCancelCheckInterval;
      const bool is_done = queue.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::TIMEOUT;
      if (call.should_cancel()) context.TryCancel();
      if (is_done) return ok;
    }
  };

  const std::string path = "/" + call.method.service()->full_name() + "/" + call.method.name();
  const auto stream = grpc::GenericStub(channel).PrepareCall(&context, path, &queue);
  stream->StartCall(tag);
  if (succeeds()) {
    const grpc::Slice request(call.request.data(), call.request.size());
    stream->WriteLast(grpc::ByteBuffer(&request, 1), {}, tag);
    succeeds();  // If the server has refused already, Finish() says why.
    while (true) {
      grpc::ByteBuffer response;
      stream->Read(&response, tag);
      if (!succeeds()) break;
      call.on_response(ToString(response));
    }
  }
  grpc::Status status;
  stream->Finish(&status, tag);
  succeeds();
  return FromGrpc(status);
}

}  // namespace lanewise::http
