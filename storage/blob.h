// Compression for the bulky parts of the database.
#pragma once

#include <string>
#include <string_view>

namespace lanewise::storage {

// Compressed bytes. Making them takes time, so callers do it before they open a transaction.
struct Blob {
  static Blob Compress(std::string_view plain);

  std::string bytes;
};

// Throws if `compressed` is damaged.
std::string Decompress(std::string_view compressed);

}  // namespace lanewise::storage
