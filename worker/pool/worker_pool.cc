#include "worker/pool/worker_pool.h"

#include "proto/notes.h"
#include "worker/pool/engine_process.h"

namespace lanewise {
namespace {

// An engine that has had no task for this long gives back its memory.
constexpr absl::Duration kIdleTime = absl::Seconds(2);

}  // namespace

WorkerPool::WorkerPool(int workers, std::filesystem::path engine, TaskQueue& queue,
                       TaskSource& source)
    : engine_(std::move(engine)), queue_(queue), source_(source) {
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
      absl::StatusOr<std::unique_ptr<EngineProcess>> started =
          EngineProcess::Start(engine_, assignment);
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
