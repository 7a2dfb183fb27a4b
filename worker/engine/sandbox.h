// Confines the engine, since input can make LLVM read files, run forever or take all memory.
#pragma once

#include <cstdint>

#include "absl/status/status.h"

namespace lanewise {

// From here on the process can only compute, and use the descriptors that it has. Other system
// calls fail with EPERM. Its parent watches the time.
absl::Status EnterSandbox(uint64_t max_mib);

}  // namespace lanewise
