#include "server/worker_service.h"

#include "absl/strings/str_format.h"
#include "proto/rpc_status.h"
#include "proto/status.h"
#include "proto/version.h"

namespace lanewise {
namespace {

grpc::Status Reply(TaskSource::Next next, engine::ClaimResponse* response) {
  if (next.ok() && next->has_value()) *response->mutable_assignment() = std::move(**next);
  return ToGrpc(next.status());
}

}  // namespace

absl::Status WorkerService::Admit(const grpc::ServerContext& context) const {
  RETURN_IF_ERROR(access_.Admit(context, v1::ROLE_WORKER).status());
  if (!queue_.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the server takes no remote workers: start it with --nats");
}

grpc::Status WorkerService::Heartbeat(grpc::ServerContext* context,
                                      const engine::HeartbeatRequest* request,
                                      engine::HeartbeatResponse* response) {
  if (const absl::Status admitted = Admit(*context); !admitted.ok()) return ToGrpc(admitted);
  if (request->version() != kVersion) {
    return ToGrpc(absl::FailedPreconditionError(absl::StrFormat(
        "the server is Lanewise %s, and this worker is %s", kVersion, request->version())));
  }
  fleet_.Heard(*request);
  response->set_queue(queue_);
  for (TaskId task : request->running_tasks()) {
    if (!scheduler_.StillRunning(task)) response->add_unneeded_tasks(task);
  }
  return grpc::Status::OK;
}

grpc::Status WorkerService::Claim(grpc::ServerContext* context, const engine::ClaimRequest* request,
                                  engine::ClaimResponse* response) {
  const absl::Status admitted = Admit(*context);
  return Reply(admitted.ok() ? scheduler_.ClaimFor(Holder::kRemote, request->task()) : admitted,
               response);
}

grpc::Status WorkerService::Complete(grpc::ServerContext* context,
                                     const engine::CompleteRequest* request,
                                     engine::ClaimResponse* response) {
  const absl::Status admitted = Admit(*context);
  return Reply(admitted.ok() ? scheduler_.CompleteFor(Holder::kRemote, request->task(),
                                                      request->outcome(), request->wants_more())
                             : admitted,
               response);
}

}  // namespace lanewise
