// Pauses between tries. Not installed.
#pragma once

#include <algorithm>
#include <random>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "client/client.h"

namespace lanewise {

class Backoff {
 public:
  Backoff(const CallOptions& options, absl::Duration patience)
      : stop_(options.stop), end_(std::min(options.deadline, absl::Now() + patience)) {}

  // Returns whether to try again. The pauses double, and are spread so that clients that were
  // refused together do not come back together.
  bool Wait() {
    const absl::Duration pause = pause_ * std::uniform_real_distribution(0.5, 1.0)(random_);
    if (absl::Now() + pause > end_) return false;
    pause_ = std::min(2 * pause_, absl::Seconds(2));
    absl::Notification stopped;
    const std::stop_callback on_stop(stop_, [&] { stopped.Notify(); });
    return !stopped.WaitForNotificationWithTimeout(pause);
  }

  // The same, and then until the server is there. If time runs out, one last try says why it is
  // not.
  bool WaitFor(const Endpoint& server) {
    if (!Wait()) return false;
    while (!stop_.stop_requested() && absl::Now() < end_ && !server.AwaitServer()) continue;
    return true;
  }

 private:
  std::stop_token stop_;
  absl::Time end_;
  absl::Duration pause_ = absl::Milliseconds(50);
  std::minstd_rand random_{static_cast<uint32_t>(absl::GetCurrentTimeNanos())};
};

}  // namespace lanewise
