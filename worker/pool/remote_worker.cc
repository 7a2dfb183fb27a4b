#include "worker/pool/remote_worker.h"

#include <random>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "grpcpp/channel.h"
#include "lanewise/v1/worker.grpc.pb.h"
#include "proto/log.h"
#include "proto/rpc_status.h"
#include "proto/status.h"
#include "proto/text.h"
#include "proto/version.h"
#include "worker/pool/worker_pool.h"

namespace lanewise {
namespace {

using Stub = engine::Workers::Stub;

constexpr absl::Duration kHeartbeatTime = absl::Seconds(1);
constexpr absl::Duration kRetryTime = absl::Milliseconds(200);
// Long enough to move the largest module.
constexpr absl::Duration kTransferTime = absl::Minutes(5);

class RemoteSource : public TaskSource {
 public:
  RemoteSource(const RemoteWorkerOptions& options, const Toolchains& toolchains)
      : options_(options), toolchains_(toolchains), stub_(options.server.channel) {
    std::random_device random;
    id_ = absl::StrCat(absl::Hex(random()), absl::Hex(random()), absl::Hex(random()));
  }

  Next Claim(TaskId task) override {
    engine::ClaimRequest request;
    request.set_task(task);
    SetRunning(task, true);
    return Assigned(task, Call(&Stub::Claim, request, kTransferTime));
  }

  bool IsNeeded(TaskId task) override {
    absl::MutexLock lock(&mutex_);
    return running_[task].needed;
  }

  Next Complete(TaskId task, engine::Outcome outcome, bool wants_more) override {
    engine::CompleteRequest request;
    request.set_task(task);
    *request.mutable_outcome() = std::move(outcome);
    request.set_wants_more(wants_more);
    ++completed_;
    return Assigned(task, Call(&Stub::Complete, request, kTransferTime));
  }

  // Gives the name of the server's queue.
  absl::StatusOr<std::string> Beat(bool draining, bool leaving,
                                   const absl::Status& queue = absl::OkStatus()) {
    engine::HeartbeatRequest request;
    request.set_worker(id_);
    request.set_name(options_.name);
    request.set_version(kVersion);
    request.set_engines(options_.engines);
    request.set_completed_tasks(completed_);
    request.set_draining(draining);
    request.set_leaving(leaving);
    request.set_problem(ValidText(std::string(queue.message())));
    std::vector<std::string> fingerprints;
    for (const auto& [name, fingerprint] : UsableFingerprints(toolchains_)) {
      (*request.mutable_fingerprints())[name] = fingerprint;
      fingerprints.push_back(fingerprint);
    }
    {
      absl::MutexLock lock(&mutex_);
      fingerprints_ = std::move(fingerprints);
      for (const auto& [task, state] : running_) request.add_running_tasks(task);
    }
    ASSIGN_OR_RETURN(const engine::HeartbeatResponse response,
                     Call(&Stub::Heartbeat, request, 3 * kHeartbeatTime));
    absl::MutexLock lock(&mutex_);
    for (TaskId task : response.unneeded_tasks()) {
      if (auto found = running_.find(task); found != running_.end()) found->second.needed = false;
    }
    return response.queue();
  }

  std::vector<std::string> fingerprints() {
    absl::MutexLock lock(&mutex_);
    return fingerprints_;
  }

 private:
  struct Running {
    int threads = 0;  // A ticket can come twice.
    bool needed = true;
  };

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, absl::Duration limit) {
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(absl::Now() + limit));
    options_.server.Authorize(context);
    Response response;
    RETURN_IF_ERROR(ExplainUnreachable(options_.server.address,
                                       FromGrpc((stub_.*method)(&context, request, &response))));
    return response;
  }

  void SetRunning(TaskId task, bool running) {
    absl::MutexLock lock(&mutex_);
    int& threads = running_[task].threads;
    threads += running ? 1 : -1;
    if (threads == 0) running_.erase(task);
  }

  Next Assigned(TaskId task, absl::StatusOr<engine::ClaimResponse> response) {
    if (response.ok() && response->has_assignment())
      return std::move(*response->mutable_assignment());
    SetRunning(task, false);
    return response.ok() ? Next(std::nullopt) : response.status();
  }

  const RemoteWorkerOptions& options_;
  const Toolchains& toolchains_;
  Stub stub_;
  std::string id_;
  std::atomic<uint64_t> completed_ = 0;
  absl::Mutex mutex_;
  absl::flat_hash_map<TaskId, Running> running_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string> fingerprints_ ABSL_GUARDED_BY(mutex_);
};

bool IsRefusal(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsFailedPrecondition(status) || absl::IsUnimplemented(status) ||
         absl::IsInvalidArgument(status);
}

}  // namespace

absl::Status RunRemoteWorker(const RemoteWorkerOptions& options, const Toolchains& toolchains,
                             const std::stop_token& drain) {
  RemoteSource source(options, toolchains);
  absl::Notification asked_to_drain;
  const std::stop_callback on_drain(drain, [&] { asked_to_drain.Notify(); });
  std::string queue_name;
  std::unique_ptr<TaskQueue> queue;
  std::optional<WorkerPool> pool;

  // The queue's name changes if the server comes back with another database.
  auto use_queue = [&](const std::string& name) -> absl::Status {
    if (name != queue_name) {
      pool.reset();
      queue_name.clear();
      ASSIGN_OR_RETURN(queue, OpenNatsQueue(options.nats, name, QueueRole::kWorker));
      queue_name = name;
      pool.emplace(
          options.engines, toolchains, [&] { return source.fingerprints(); }, *queue, source);
    }
    return queue->Count().status();
  };
  absl::Status link = absl::UnavailableError("it is connecting to the broker");
  auto keep_up = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::string name,
                     source.Beat(/*draining=*/false, /*leaving=*/false, link));
    const absl::Status earlier = std::exchange(link, use_queue(name));
    if (link != earlier) source.Beat(/*draining=*/false, /*leaving=*/false, link).IgnoreError();
    return link;
  };
  std::optional<absl::Status> last;
  do {
    if (last && !last->ok()) options.server.AwaitServer();
    const absl::Status status = keep_up();
    if (IsRefusal(status)) return status;
    if (std::exchange(last, status) == status) continue;
    status.ok()
        ? Log(Level::kInfo, "worker_ready", {{"engines", options.engines}})
        : Log(Level::kWarning, "worker_waiting", {{"error", std::string(status.message())}});
  } while (
      !asked_to_drain.WaitForNotificationWithTimeout(last->ok() ? kHeartbeatTime : kRetryTime));

  Log(Level::kInfo, "worker_draining", {});
  absl::Notification drained;
  const std::jthread heart([&] {
    do {
      source.Beat(/*draining=*/true, /*leaving=*/false).IgnoreError();
    } while (!drained.WaitForNotificationWithTimeout(kHeartbeatTime));
    source.Beat(/*draining=*/true, /*leaving=*/true).IgnoreError();
  });
  if (pool) pool->Drain();
  drained.Notify();
  return absl::OkStatus();
}

}  // namespace lanewise
