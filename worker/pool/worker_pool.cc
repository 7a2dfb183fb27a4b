#include "worker/pool/worker_pool.h"

#include "absl/time/clock.h"
#include "proto/notes.h"
#include "proto/status.h"
#include "worker/pool/engine_process.h"

namespace lanewise {
namespace {

// An engine that has had no task for this long gives back its memory.
constexpr absl::Duration kIdleTime = absl::Seconds(2);
constexpr absl::Duration kPauseAfterFailure = absl::Milliseconds(200);

}  // namespace

class WorkerPool::Worker {
 public:
  explicit Worker(WorkerPool& pool) : pool_(pool) {}

  void Work() {
    while (!pool_.draining_) {
      const std::unique_ptr<Lease> lease = pool_.queue_.Pop(pool_.fingerprints_(), kIdleTime);
      if (lease == nullptr) {
        process_.reset();
      } else if (Serve(*lease).ok()) {
        lease->Finish();
      } else if (!pool_.stopping_) {
        absl::SleepFor(kPauseAfterFailure);
      }
    }
  }

 private:
  absl::Status Serve(Lease& lease) {
    ASSIGN_OR_RETURN(std::optional<engine::Assignment> assignment,
                     pool_.source_.Claim(lease.task()));
    while (assignment) {
      engine::Outcome outcome = Run(lease, *assignment);
      if (pool_.stopping_) return absl::CancelledError();
      outcome.set_step(assignment->step());
      assignment.reset();
      ASSIGN_OR_RETURN(assignment,
                       pool_.source_.Complete(lease.task(), std::move(outcome), !pool_.draining_));
    }
    return absl::OkStatus();
  }

  engine::Outcome Run(Lease& lease, const engine::Assignment& assignment) {
    if (const absl::Status started = StartEngine(assignment); !started.ok()) {
      engine::Outcome outcome;
      *outcome.mutable_failure() =
          MakeError(v1::Error::KIND_SERVICE, std::string(started.message()));
      outcome.set_hopeless(true);
      return outcome;
    }
    return process_->Run(assignment, [&] {
      lease.Extend();
      return pool_.stopping_ || !pool_.source_.IsNeeded(lease.task());
    });
  }

  absl::Status StartEngine(const engine::Assignment& assignment) {
    if (process_ != nullptr && process_->Suits(assignment)) return absl::OkStatus();
    process_.reset();
    ASSIGN_OR_RETURN(const Toolchain toolchain, ToolchainOf(assignment));
    ASSIGN_OR_RETURN(process_, EngineProcess::Start(toolchain.engine, assignment));
    return absl::OkStatus();
  }

  // Tasks go by fingerprint, and this machine may know that build by another name.
  absl::StatusOr<Toolchain> ToolchainOf(const engine::Assignment& assignment) const {
    absl::StatusOr<Toolchain> named =
        pool_.toolchains_.Find(assignment.task().options().toolchain());
    if (named.ok() && named->fingerprint == assignment.fingerprint()) return named;
    for (const auto& [name, fingerprint] : UsableFingerprints(pool_.toolchains_)) {
      if (fingerprint == assignment.fingerprint()) return pool_.toolchains_.Find(name);
    }
    if (!named.ok()) return named;
    return absl::AbortedError(named->name + " was rebuilt during the run: try again");
  }

  WorkerPool& pool_;
  std::unique_ptr<EngineProcess> process_;
};

WorkerPool::WorkerPool(int workers, const Toolchains& toolchains,
                       std::function<std::vector<std::string>()> fingerprints, TaskQueue& queue,
                       TaskSource& source)
    : toolchains_(toolchains),
      fingerprints_(std::move(fingerprints)),
      queue_(queue),
      source_(source) {
  for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { Worker(*this).Work(); });
}

WorkerPool::~WorkerPool() {
  stopping_ = true;
  Drain();
}

void WorkerPool::Drain() {
  draining_ = true;
  queue_.Close();
  threads_.clear();
}

}  // namespace lanewise
