// The queue for workers in the server's own process.
#pragma once

#include <queue>

#include "absl/synchronization/mutex.h"
#include "worker/queue/task_queue.h"

namespace lanewise {

class LocalQueue : public TaskQueue {
 public:
  void Push(const Ticket& ticket) override;
  std::optional<TaskId> Pop(absl::Duration timeout) override;
  void Close() override;

 private:
  struct GoesAfter {
    bool operator()(const Ticket& a, const Ticket& b) const;
  };

  absl::Mutex mutex_;
  std::priority_queue<Ticket, std::vector<Ticket>, GoesAfter> tickets_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace lanewise
