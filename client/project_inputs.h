// Turns files into the modules of a run: gives each a name that lasts, and its configurations.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/inputs.h"
#include "lanewise/v1/config.pb.h"

namespace lanewise {

// Names each file by its path from the first of `roots` that holds it, or else by its own name.
// Then compiles it with each combination of the config's matrix for that name. `command_line`
// replaces the fields that it sets, whatever the config says.
//
// Finally the name becomes an identity: Triton's hashed folder gives way to the kernel's launch
// options, the config's rewrites apply, and different files that are left with one name are
// numbered "#2", "#3".
absl::StatusOr<std::vector<Input>> ProjectInputs(std::span<const Input> files,
                                                 std::span<const std::filesystem::path> roots,
                                                 const v1::Config& config,
                                                 const v1::Config::Matrix& command_line = {});

}  // namespace lanewise
