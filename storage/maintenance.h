// Backups and checks. Both are safe while a server uses the database.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace lanewise::storage {

class Connection;

// What is wrong with the database, if anything. It reads every row and every compressed value.
absl::StatusOr<std::vector<std::string>> CheckDatabase(const std::filesystem::path& path);

// Writes one state of `from` to a new file with mode 0600, and checks that file. It never replaces
// a file, and leaves none if it fails.
absl::Status CopyDatabase(const std::filesystem::path& from, const std::filesystem::path& to);

// A random name that the database got when it was made.
std::string InstanceId(Connection& db);

}  // namespace lanewise::storage
