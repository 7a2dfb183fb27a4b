// How the API names a module's content.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace lanewise {

inline constexpr size_t kMaxModuleBytes = size_t{256} << 20;

// Fails if a module of this size is past the limit.
absl::Status CheckModuleSize(size_t bytes);

// SHA-256, as 32 bytes and in lower-case hexadecimal.
std::string Sha256(std::string_view bytes);
std::string ContentDigest(std::string_view content);

}  // namespace lanewise
