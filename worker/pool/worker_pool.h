// Threads that take tasks from a queue and run each on an engine of their own.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "lanewise/v1/engine.pb.h"
#include "worker/pool/toolchain.h"
#include "worker/queue/task_queue.h"

namespace lanewise {

// The server, as a worker sees it. Thread-safe. A call fails if the server cannot be reached.
class TaskSource {
 public:
  using Next = absl::StatusOr<std::optional<engine::Assignment>>;

  virtual ~TaskSource() = default;

  // Gives nothing for a task that is done, no longer needed, or in another worker's hands.
  virtual Next Claim(TaskId task) = 0;
  virtual bool IsNeeded(TaskId task) = 0;
  // If `wants_more`, may give the task's next step, on the module that the engine has just parsed.
  virtual Next Complete(TaskId task, engine::Outcome outcome, bool wants_more) = 0;
};

class WorkerPool {
 public:
  // `fingerprints` gives those to ask the queue for. No engine starts until there is a task for it.
  WorkerPool(int workers, const Toolchains& toolchains,
             std::function<std::vector<std::string>()> fingerprints, TaskQueue& queue,
             TaskSource& source);
  // Closes the queue, and abandons the tasks that are running.
  ~WorkerPool();

  // Closes the queue, and returns when the tasks that are running are done.
  void Drain();

 private:
  class Worker;

  const Toolchains& toolchains_;
  const std::function<std::vector<std::string>()> fingerprints_;
  TaskQueue& queue_;
  TaskSource& source_;
  std::atomic<bool> draining_ = false;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace lanewise
