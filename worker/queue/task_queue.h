// Hands task ids to workers. The tasks themselves stay with the server.
//
// Delivery is at least once, and a queue may lose what it holds. The server makes up for both.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace lanewise {

using TaskId = uint64_t;

// A task is given out only when the lanes before its own are empty.
enum class Lane : uint8_t {
  kInteractive,  // Someone is waiting for a few modules.
  kContinuing,   // A batch's module that has been planned.
  kBatch,
};

struct Ticket {
  TaskId task = 0;
  std::string fingerprint;  // Of the toolchain that it needs; letters and digits.
  Lane lane = Lane::kBatch;
};

// A worker's hold on a ticket. Unless it is finished, the ticket goes back to the queue when the
// lease is destroyed, or some seconds after its process dies. It must not outlive its queue.
class Lease {
 public:
  explicit Lease(TaskId task) : task_(task) {}
  Lease(const Lease&) = delete;
  virtual ~Lease() = default;

  TaskId task() const { return task_; }
  // Call this often while working. It is cheap.
  virtual void Extend() = 0;
  virtual void Finish() = 0;

 private:
  TaskId task_;
};

// Thread-safe. Within a lane, tickets come out in the order in which they went in.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;

  // Blocks only briefly, even if the ticket cannot be delivered.
  virtual void Push(const Ticket& ticket) = 0;
  // A ticket for one of `fingerprints`, or null if none comes in time or the queue is closed.
  virtual std::unique_ptr<Lease> Pop(std::span<const std::string> fingerprints,
                                     absl::Duration timeout) = 0;
  // How many tickets wait or are leased, by fingerprint. Also mends what can be mended: the
  // connection and, for its owner, a queue that the broker lost.
  virtual absl::StatusOr<std::map<std::string, size_t>> Count() = 0;
  // Wakes all who wait.
  virtual void Close() = 0;
};

}  // namespace lanewise
