#include "server/tracking/tracker_thread.h"

#include "server/tracking/regressions.h"
#include "storage/sources.h"

namespace lanewise {

TrackerThread::~TrackerThread() {
  absl::MutexLock lock(&mutex_);
  stopping_ = true;
}

void TrackerThread::RunEnded(const std::string& project) {
  if (storage::IsScratch(project)) return;
  absl::MutexLock lock(&mutex_);
  projects_.insert(project);
  if (!thread_.joinable()) thread_ = std::jthread([this] { Work(); });
}

void TrackerThread::Work() {
  while (true) {
    std::string project;
    {
      auto ready = [this] { return stopping_ || !projects_.empty(); };
      absl::MutexLock lock(&mutex_, absl::Condition(&ready));
      if (projects_.empty()) return;
      project = projects_.extract(projects_.begin()).value();
    }
    // Whoever next reads the regressions tries again, and gets the error.
    TrackRegressions(database_, project).IgnoreError();
  }
}

}  // namespace lanewise
