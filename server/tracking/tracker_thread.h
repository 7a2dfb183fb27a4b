// Records regressions in the background, as runs end.
#pragma once

#include <set>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "storage/database.h"

namespace lanewise {

class TrackerThread {
 public:
  explicit TrackerThread(storage::Database& database) : database_(database) {}
  // Finishes what it has been told of.
  ~TrackerThread();

  // Returns at once. Thread-safe.
  void RunEnded(const std::string& project);

 private:
  void Work();

  storage::Database& database_;
  absl::Mutex mutex_;
  std::set<std::string> projects_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;  // Started when there is first something to do.
};

}  // namespace lanewise
