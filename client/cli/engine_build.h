// Builds an engine against a user's LLVM, with CMake and Ninja. Their output goes to standard
// error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace lanewise {

struct EngineBuildOptions {
  std::filesystem::path llvm;    // A build tree or an installation, or its lib/cmake/llvm.
  std::filesystem::path source;  // Lanewise's. Empty means where this program was built from.
  std::vector<std::string> cmake_options;
};

absl::Status ConfigureEngine(const EngineBuildOptions& options, const std::filesystem::path& build);

// Compiles what has changed, links, and returns the engine.
absl::StatusOr<std::filesystem::path> BuildEngine(const std::filesystem::path& build);

}  // namespace lanewise
