// An engine program, and so one build of LLVM.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "lanewise/v1/history.pb.h"

namespace lanewise {

struct Toolchain {
  std::string name;  // Stable, so history follows it.
  std::filesystem::path engine;
  // Changes whenever the engine or its LLVM is built anew. It keys the cache.
  std::string fingerprint;
};

// The toolchains of this machine: `lanewise-engine` beside the running program, each
// `lanewise-engine-NAME` there, and those that the user has added. Thread-safe. Each call looks at
// the files again, so it notices a rebuild, and none starts an engine.
class Toolchains {
 public:
  // `registry` has a directory for each added toolchain, in which `engine` links to its engine.
  // If it is empty, none can be added.
  explicit Toolchains(std::filesystem::path registry) : registry_(std::move(registry)) {}

  static std::string DefaultName();

  // The empty name is the default. An unknown name is NOT_FOUND, and an engine that is unreadable
  // or has fallen behind its LLVM is FAILED_PRECONDITION.
  absl::StatusOr<Toolchain> Find(const std::string& name) const;
  v1::ListToolchainsResponse List() const;

  // Makes the directory of a new toolchain, in which its engine may be built.
  absl::StatusOr<std::filesystem::path> Create(const std::string& name) const;
  // Makes a created toolchain usable. The engine stays where it is.
  absl::Status SetEngine(const std::string& name, const std::filesystem::path& engine) const;
  // The directory of an added toolchain.
  absl::StatusOr<std::filesystem::path> Directory(const std::string& name) const;
  // Deletes that directory.
  absl::Status Remove(const std::string& name) const;

 private:
  std::map<std::string, std::filesystem::path> Engines() const;

  std::filesystem::path registry_;
};

// Those that can be used, by name.
std::map<std::string, std::string> UsableFingerprints(const Toolchains& toolchains);

}  // namespace lanewise
