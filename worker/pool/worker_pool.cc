#include "worker/pool/worker_pool.h"

#include "proto/notes.h"
#include "proto/status.h"
#include "worker/pool/engine_process.h"

namespace lanewise {
namespace {

// An engine that has had no task for this long gives back its memory.
constexpr absl::Duration kIdleTime = absl::Seconds(2);

absl::StatusOr<std::unique_ptr<EngineProcess>> StartEngine(const Toolchains& toolchains,
                                                           const engine::Assignment& assignment) {
  ASSIGN_OR_RETURN(const Toolchain toolchain,
                   toolchains.Find(assignment.task().options().toolchain()));
  if (toolchain.fingerprint != assignment.fingerprint()) {
    return absl::AbortedError(toolchain.name + " was rebuilt during the run: try again");
  }
  return EngineProcess::Start(toolchain.engine, assignment);
}

}  // namespace

WorkerPool::WorkerPool(int workers, const Toolchains& toolchains, TaskQueue& queue,
                       TaskSource& source)
    : toolchains_(toolchains), queue_(queue), source_(source) {
  for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { Work(); });
}

WorkerPool::~WorkerPool() {
  stopping_ = true;
  queue_.Close();
}

void WorkerPool::Work() {
  std::unique_ptr<EngineProcess> process;
  auto run = [&](TaskId task, const engine::Assignment& assignment) {
    if (process == nullptr || !process->Suits(assignment)) {
      process.reset();
      absl::StatusOr<std::unique_ptr<EngineProcess>> started = StartEngine(toolchains_, assignment);
      if (!started.ok()) {
        engine::Outcome outcome;
        *outcome.mutable_failure() =
            MakeError(v1::Error::KIND_CRASH, std::string(started.status().message()));
        return outcome;
      }
      process = *std::move(started);
    }
    return process->Run(assignment, [&] { return stopping_ || !source_.IsNeeded(task); });
  };

  std::optional<TaskId> task;
  while (!stopping_) {
    if (!task) task = queue_.Pop(kIdleTime);
    if (!task) {
      process.reset();
    } else if (std::optional<engine::Assignment> assignment = source_.Claim(*task)) {
      engine::Outcome outcome = run(*task, *assignment);
      if (!stopping_) task = source_.Complete(*task, std::move(outcome));
    } else {
      task.reset();
    }
  }
}

}  // namespace lanewise
