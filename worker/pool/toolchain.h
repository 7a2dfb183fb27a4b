// An engine program, and so one build of LLVM.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "lanewise/v1/history.pb.h"

namespace lanewise {

struct Toolchain {
  std::string name;  // Stable, so history follows it.
  std::filesystem::path engine;
  // Changes whenever the engine is built anew, and is the same for a copy of it. It keys the cache.
  std::string fingerprint;
};

// The toolchains of this machine. Thread-safe. Each call looks at the files again, so it notices a
// rebuild, and none starts an engine.
class Toolchains {
 public:
  // `registry` is the directory of those that the user has added.
  explicit Toolchains(std::filesystem::path registry) : registry_(std::move(registry)) {}

  // The empty name is the default: the engine beside the running program. An unknown name is
  // NOT_FOUND.
  absl::StatusOr<Toolchain> Find(const std::string& name) const;
  v1::ListToolchainsResponse List() const;

 private:
  std::filesystem::path registry_;
};

}  // namespace lanewise
