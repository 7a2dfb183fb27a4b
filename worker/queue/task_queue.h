// Hands task ids to workers. The tasks themselves stay with the server.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/time/time.h"

namespace lanewise {

using TaskId = uint64_t;

struct Ticket {
  TaskId task = 0;
  bool interactive = false;  // Someone is waiting for a few modules, so it goes before batches.
  uint64_t submission = 0;   // Earlier submissions go first.
  uint64_t cost = 0;         // Within one, the longest tasks go first.
};

// Thread-safe.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;

  virtual void Push(const Ticket& ticket) = 0;
  // Gives nothing if no task comes in time, or once the queue is closed.
  virtual std::optional<TaskId> Pop(absl::Duration timeout) = 0;
  // Wakes all who wait.
  virtual void Close() = 0;
};

}  // namespace lanewise
