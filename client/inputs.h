// The modules that a client sends.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "lanewise/v1/options.pb.h"

namespace lanewise {

struct Input {
  // A module in memory, as text IR, bitcode or machine IR.
  static Input FromBytes(std::string name, std::string content, v1::Options options = {});
  // A file, which is read when it is sent, along with Triton's .json if there is one beside it.
  static Input FromFile(const std::filesystem::path& path, v1::Options options = {});

  // The module's bytes.
  absl::StatusOr<std::string> Read() const;

  std::string name;
  // The status is for an input that is already known to be unreadable.
  std::variant<std::string, std::filesystem::path, absl::Status> source;
  v1::Options options;
};

// Whether a walk of its directory takes this file.
bool IsIrFile(const std::filesystem::path& path);

// Takes files as they are, "-" as standard input, and from directories the .ll, .bc and .llir files
// at any depth, in the order of their names. A path that cannot be read, or a directory with no IR,
// gives an input whose result is an error.
std::vector<Input> FindInputs(std::span<const std::string> paths, const v1::Options& options = {});

}  // namespace lanewise
