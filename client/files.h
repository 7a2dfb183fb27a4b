// Whole files, with errors that say why.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace lanewise {

// Reads a file or a pipe. One that is larger than a module may be is refused, unread if its size is
// known beforehand.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// A regular file is replaced whole or not at all.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace lanewise
