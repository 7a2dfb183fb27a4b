// The engines that serve this server, local and remote, and their toolchains.
#pragma once

#include <map>
#include <string>

#include "absl/synchronization/mutex.h"
#include "lanewise/v1/admin.pb.h"
#include "lanewise/v1/worker.pb.h"
#include "worker/pool/toolchain.h"

namespace lanewise {

// A worker that has been silent for this long is taken for dead.
inline constexpr absl::Duration kWorkerSilence = absl::Seconds(4);

// Thread-safe.
class Fleet {
 public:
  Fleet(const Toolchains& local, int local_engines)
      : local_(local), local_engines_(local_engines) {}

  const Toolchains& local() const { return local_; }
  void Heard(const engine::HeartbeatRequest& heartbeat);

  // The build of a toolchain that new work is for: the server's own if it has engines, or else that
  // of the worker that joined last, preferring one that has no problem. With no worker, the
  // server's own is the best guess.
  absl::StatusOr<Toolchain> Resolve(const std::string& name);
  // Whether some engine can take tasks for that build, by whatever name.
  bool Serves(const std::string& fingerprint);
  std::string WhyUnserved(const std::string& toolchain);
  int Engines();

  v1::ListToolchainsResponse ListToolchains();
  // Adds the remote workers.
  void Describe(v1::Status& status);

 private:
  struct Worker {
    engine::HeartbeatRequest last;
    absl::Time joined;
    absl::Time heard;
  };

  // Forgets the silent, and gives the others: those with no problem, and the last to join, first.
  std::vector<Worker> Live();

  const Toolchains& local_;
  const int local_engines_;
  absl::Mutex mutex_;
  std::map<std::string, Worker> workers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lanewise
