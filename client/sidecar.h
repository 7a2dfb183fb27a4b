// Reads the NAME.json that Triton writes beside NAME.llir.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "lanewise/v1/options.pb.h"

namespace lanewise {

// Gives nothing if there is no such file, or it is some other JSON.
absl::StatusOr<std::optional<v1::Sidecar>> ReadSidecar(const std::filesystem::path& module);

// "num_warps=4,num_stages=2": those of `keys` that the file has.
std::string SidecarValues(const std::filesystem::path& module, std::span<const std::string> keys);

}  // namespace lanewise
