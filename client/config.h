// Reads lanewise.toml.
#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "lanewise/v1/config.pb.h"

namespace lanewise {

// The nearest lanewise.toml in `directory` or above it, within its repository; or empty.
std::filesystem::path FindConfig(const std::filesystem::path& directory);

// An unknown key is an error, so that a misspelt rule is not passed over.
absl::StatusOr<v1::Config> ParseConfig(std::string_view toml);
absl::StatusOr<v1::Config> ReadConfig(const std::filesystem::path& file);

}  // namespace lanewise
