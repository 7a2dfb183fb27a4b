// Reads what identifies a program or a shared library, and what it loads.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace lanewise {

struct ElfFile {
  // Reads only the headers, however large the file is.
  static absl::StatusOr<ElfFile> Read(const std::filesystem::path& path);

  std::string build_id;  // The linker's hash of the whole file. Empty if it has none.
  std::vector<std::string> note_names;
  std::vector<std::string> needed_libraries;
  std::vector<std::filesystem::path> library_directories;  // Its run path.
};

}  // namespace lanewise
