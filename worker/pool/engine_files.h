// Tells which build of LLVM an engine runs, from files alone.
//
// LLVM is either in the engine's file or in shared libraries that the engine loads, and the
// fingerprint covers both. That leaves an engine that has fallen behind its tree: a static one
// whose archives were built again, or a shared one whose headers changed. So the build of an engine
// lists those files in ENGINE.inputs, each as "BYTES SECONDS PATH" with its size and time of
// change. An engine without that list is a snapshot, and never falls behind.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace lanewise {

// The same for a copy of the engine and its libraries. Fails for a file that is not an engine.
absl::StatusOr<std::string> EngineFingerprint(const std::filesystem::path& engine);

// A file of LLVM that has changed or gone since the engine was built.
std::optional<std::string> ChangedEngineInput(const std::filesystem::path& engine);

}  // namespace lanewise
