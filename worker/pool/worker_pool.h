// Threads that take tasks from a queue and run each on an engine of their own.
#pragma once

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "lanewise/v1/engine.pb.h"
#include "worker/pool/toolchain.h"
#include "worker/queue/task_queue.h"

namespace lanewise {

// The server, as a worker sees it. Thread-safe.
class TaskSource {
 public:
  virtual ~TaskSource() = default;

  // Gives nothing for a task that is no longer needed.
  virtual std::optional<engine::Assignment> Claim(TaskId task) = 0;
  virtual bool IsNeeded(TaskId task) = 0;
  // May give a task to do next, which is on the module that the engine has just parsed.
  virtual std::optional<TaskId> Complete(TaskId task, engine::Outcome outcome) = 0;
};

class WorkerPool {
 public:
  // No engine starts until there is a task for it.
  WorkerPool(int workers, const Toolchains& toolchains, TaskQueue& queue, TaskSource& source);
  // Closes the queue, and abandons the tasks that are running.
  ~WorkerPool();

 private:
  void Work();

  const Toolchains& toolchains_;
  TaskQueue& queue_;
  TaskSource& source_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace lanewise
