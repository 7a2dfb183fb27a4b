// Where each task is on its way to a worker: unpublished, in the queue, or held.
//
// The queue gives a ticket out again if its worker dies, and may give it out twice or lose it. So
// this is what decides who holds a task, counts the workers that have vanished with it, and knows
// which tickets the queue ought to have.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lanewise/v1/admin.pb.h"
#include "worker/queue/task_queue.h"

namespace lanewise {

// A local worker cannot vanish. A remote one holds its task only while it is heard from.
enum class Holder : uint8_t { kLocal, kRemote };

// Not thread-safe.
class Deliveries {
 public:
  // A task that this many workers have vanished with is taken to be what kills them.
  static constexpr int kMaxLosses = 4;

  explicit Deliveries(TaskQueue& queue) : queue_(queue) {}

  // If `in_hand`, its id's last ticket is still leased, and it needs no other.
  void Add(Ticket ticket, bool in_hand);
  void Remove(TaskId task) { tasks_.erase(task); }
  // Pushes the tickets that were added since the last call.
  void Publish();

  struct Grant {
    uint64_t step = 0;  // Tells this work from what had the same id before it.
    bool give_up = false;
  };
  // Gives nothing for a task that is unknown or held.
  std::optional<Grant> Claim(TaskId task, Holder holder);
  bool IsCurrent(TaskId task, uint64_t step) const;
  // Its remote holder has been heard from.
  void Touch(TaskId task);

  // Pushes again the tickets of each fingerprint of which the queue has had too few twice running.
  // Returns how many.
  size_t Reconcile(const std::map<std::string, size_t>& in_queue);
  // The first of `status.workers`, if there is one, is the local one.
  void Describe(v1::Status& status) const;

 private:
  struct Delivery {
    bool IsHeld(absl::Time now) const;

    Ticket ticket;
    uint64_t step = 0;
    std::optional<Holder> holder;
    absl::Time heard;
    int losses = 0;
  };

  TaskQueue& queue_;
  absl::flat_hash_map<TaskId, Delivery> tasks_;
  std::vector<TaskId> unpublished_;
  std::set<std::string> short_last_time_;
  uint64_t steps_ = 0;
  uint64_t losses_ = 0;
};

}  // namespace lanewise
