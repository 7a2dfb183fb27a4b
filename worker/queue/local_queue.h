// The queue for workers in the server's own process.
#pragma once

#include "absl/synchronization/mutex.h"
#include "worker/queue/task_queue.h"

namespace lanewise {

class LocalQueue : public TaskQueue {
 public:
  void Push(const Ticket& ticket) override;
  // Here no `fingerprints` means any.
  std::unique_ptr<Lease> Pop(std::span<const std::string> fingerprints,
                             absl::Duration timeout) override;
  absl::StatusOr<std::map<std::string, size_t>> Count() override;
  void Close() override;

 private:
  class LocalLease;
  using Place = std::pair<Lane, uint64_t>;
  struct Tickets {
    std::map<Place, TaskId> waiting;
    size_t leased = 0;
  };

  Tickets* Next(std::span<const std::string> fingerprints) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  std::map<std::string, Tickets> by_fingerprint_ ABSL_GUARDED_BY(mutex_);
  uint64_t pushed_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace lanewise
