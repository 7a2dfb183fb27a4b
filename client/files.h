// Whole files, with errors that say why.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace lanewise {

// Reads a file or a pipe. One that is larger than a module may be is refused, unread if its size is
// known beforehand.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// Whether `path` is `folder` or below it. Both must be canonical.
inline bool Holds(const std::filesystem::path& folder, const std::filesystem::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// A regular file is replaced whole or not at all.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace lanewise
