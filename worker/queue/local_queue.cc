#include "worker/queue/local_queue.h"

#include <algorithm>

namespace lanewise {

class LocalQueue::LocalLease : public Lease {
 public:
  LocalLease(LocalQueue& queue, Tickets& tickets, Place place, TaskId task)
      : Lease(task), queue_(queue), tickets_(&tickets), place_(std::move(place)) {}
  ~LocalLease() override { End(/*give_back=*/true); }

  void Extend() override {}
  void Finish() override { End(/*give_back=*/false); }

 private:
  void End(bool give_back) {
    if (tickets_ == nullptr) return;
    absl::MutexLock lock(&queue_.mutex_);
    if (give_back) tickets_->waiting.emplace(place_, task());
    --std::exchange(tickets_, nullptr)->leased;
  }

  LocalQueue& queue_;
  Tickets* tickets_;
  Place place_;
};

void LocalQueue::Push(const Ticket& ticket) {
  absl::MutexLock lock(&mutex_);
  by_fingerprint_[ticket.fingerprint].waiting.emplace(Place(ticket.lane, ++pushed_), ticket.task);
}

LocalQueue::Tickets* LocalQueue::Next(std::span<const std::string> fingerprints) {
  Tickets* first = nullptr;
  for (auto& [fingerprint, tickets] : by_fingerprint_) {
    if (tickets.waiting.empty() ||
        (!fingerprints.empty() && std::ranges::count(fingerprints, fingerprint) == 0))
      continue;
    if (first == nullptr || *tickets.waiting.begin() < *first->waiting.begin()) first = &tickets;
  }
  return first;
}

std::unique_ptr<Lease> LocalQueue::Pop(std::span<const std::string> fingerprints,
                                       absl::Duration timeout) {
  absl::MutexLock lock(&mutex_);
  auto ready = [&] { return closed_ || Next(fingerprints) != nullptr; };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&ready), timeout) || closed_) return nullptr;
  Tickets& tickets = *Next(fingerprints);
  const auto taken = tickets.waiting.extract(tickets.waiting.begin());
  ++tickets.leased;
  return std::make_unique<LocalLease>(*this, tickets, taken.key(), taken.mapped());
}

absl::StatusOr<std::map<std::string, size_t>> LocalQueue::Count() {
  absl::MutexLock lock(&mutex_);
  std::map<std::string, size_t> counts;
  for (const auto& [fingerprint, tickets] : by_fingerprint_) {
    if (size_t count = tickets.waiting.size() + tickets.leased) counts[fingerprint] = count;
  }
  return counts;
}

void LocalQueue::Close() {
  absl::MutexLock lock(&mutex_);
  closed_ = true;
}

}  // namespace lanewise
