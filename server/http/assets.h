// The dashboard's files, which are part of the program.
#pragma once

#include <optional>
#include <string_view>

namespace lanewise::http {

struct Asset {
  std::string_view content_type;
  std::string_view content;
};

std::optional<Asset> FindAsset(std::string_view path);

}  // namespace lanewise::http
