// The gRPC service for remote workers; worker.proto says what each call does.
#pragma once

#include "lanewise/v1/worker.grpc.pb.h"
#include "server/access.h"
#include "server/fleet.h"
#include "server/scheduler.h"

namespace lanewise {

class WorkerService : public engine::Workers::Service {
 public:
  // `queue` is the name of the queue on the broker, or empty if the server has none there.
  WorkerService(const Access& access, Fleet& fleet, Scheduler& scheduler, std::string queue)
      : access_(access), fleet_(fleet), scheduler_(scheduler), queue_(std::move(queue)) {}

  grpc::Status Heartbeat(grpc::ServerContext*, const engine::HeartbeatRequest*,
                         engine::HeartbeatResponse*) override;
  grpc::Status Claim(grpc::ServerContext*, const engine::ClaimRequest*,
                     engine::ClaimResponse*) override;
  grpc::Status Complete(grpc::ServerContext*, const engine::CompleteRequest*,
                        engine::ClaimResponse*) override;

 private:
  absl::Status Admit(const grpc::ServerContext& context) const;

  const Access& access_;
  Fleet& fleet_;
  Scheduler& scheduler_;
  const std::string queue_;
};

}  // namespace lanewise
