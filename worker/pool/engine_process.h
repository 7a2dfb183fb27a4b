// One running engine.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lanewise/v1/engine.pb.h"
#include "worker/pool/file_descriptor.h"

namespace lanewise {

// Not thread-safe. The engine dies with the thread that started it.
class EngineProcess {
 public:
  // Starts an engine for assignments like `first`.
  static absl::StatusOr<std::unique_ptr<EngineProcess>> Start(const std::filesystem::path& program,
                                                              const engine::Assignment& first);
  ~EngineProcess();

  // Whether it is alive, and `assignment` is of the same submission, LLVM options and memory limit.
  bool Suits(const engine::Assignment& assignment) const;

  // Runs a task to its end, its time limit, or until `cancelled`, which is asked every few
  // milliseconds. An outcome with a failure leaves the engine dead.
  engine::Outcome Run(const engine::Assignment& assignment, const std::function<bool()>& cancelled);

 private:
  class Channel;

  EngineProcess() = default;
  absl::Status Spawn(const engine::Assignment& first);
  int Reap();
  v1::Error DescribeDeath(int status, const v1::Limits& limits) const;

  std::filesystem::path program_;
  pid_t pid_ = 0;  // 0 once it has been reaped.
  std::string kind_;
  std::string unsent_setup_;
  FileDescriptor socket_;
  FileDescriptor progress_;
  FileDescriptor log_;  // Its standard error.
};

}  // namespace lanewise
