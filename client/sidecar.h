// Reads the NAME.json that Triton writes beside NAME.llir.
#pragma once

#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "lanewise/v1/options.pb.h"

namespace lanewise {

// Gives nothing if there is no such file, or it is some other JSON.
absl::StatusOr<std::optional<v1::Sidecar>> ReadSidecar(const std::filesystem::path& module);

}  // namespace lanewise
