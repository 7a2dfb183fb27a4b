#include "worker/queue/local_queue.h"

#include <tuple>

namespace lanewise {

bool LocalQueue::GoesAfter::operator()(const Ticket& a, const Ticket& b) const {
  return std::tie(a.interactive, b.submission, a.cost, b.task) <
         std::tie(b.interactive, a.submission, b.cost, a.task);
}

void LocalQueue::Push(const Ticket& ticket) {
  absl::MutexLock lock(&mutex_);
  tickets_.push(ticket);
}

std::optional<TaskId> LocalQueue::Pop(absl::Duration timeout) {
  absl::MutexLock lock(&mutex_);
  auto ready = [this] { return closed_ || !tickets_.empty(); };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&ready), timeout) || closed_) return std::nullopt;
  const TaskId task = tickets_.top().task;
  tickets_.pop();
  return task;
}

void LocalQueue::Close() {
  absl::MutexLock lock(&mutex_);
  closed_ = true;
}

}  // namespace lanewise
