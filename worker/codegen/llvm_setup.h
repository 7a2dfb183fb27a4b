// LLVM's process-wide state: its targets, passes and command-line options.
#pragma once

#include "absl/status/status.h"
#include "lanewise/v1/engine.pb.h"

namespace lanewise {

// Registers the AMDGPU target and applies the options of `setup` as llc would. Call it once in a
// process, before anything else in this folder. Fails for an option that cannot be honoured.
absl::Status SetUpLlvm(const engine::Setup& setup);

// Whether an llc option is known to act on each function by itself.
bool ActsPerFunction(std::string_view llc_option);

}  // namespace lanewise
