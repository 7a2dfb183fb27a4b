// An engine program, and so one build of LLVM.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace lanewise {

// The engine beside the running program.
std::filesystem::path DefaultEngine();

// Changes whenever the engine is built anew, and is the same for a copy of it. The engine is not
// started for this.
absl::StatusOr<std::string> EngineFingerprint(const std::filesystem::path& engine);

}  // namespace lanewise
