// The project that a command is about, and its lanewise.toml.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "client/cli/command_line.h"
#include "client/cli/compile_flags.h"
#include "lanewise/v1/config.pb.h"

namespace lanewise {

struct Project {
  // Fails if neither the command line nor the file names one.
  absl::StatusOr<std::string> Name() const;
  // The `paths` of its config, from anywhere.
  std::vector<std::string> Paths() const;

  v1::Config config;
  std::filesystem::path directory;  // That of the file, or empty if there is none.
};

struct ProjectFlags {
  void Declare(Flags& flags);
  void DeclareConfigOnly(Flags& flags);
  absl::StatusOr<Project> Load() const;

  std::string name;
  std::string config;
};

// Chooses among a run's configurations.
struct FilterFlags {
  void Declare(Flags& flags);
  v1::RunRef ToRunRef(const std::string& run) const;

  std::string gpu;
  std::string toolchain;
  std::string selector;
  std::string configuration;
};

// The modules of a run. Here --mcpu and --toolchain take lists with commas, and what the command
// line sets replaces what the config does.
absl::StatusOr<std::vector<Input>> RunInputs(std::span<const std::string> paths,
                                             std::span<const std::filesystem::path> roots,
                                             const CompileFlags& compile, const v1::Config& config,
                                             v1::Config::Matrix matrix);

std::vector<std::string> SplitList(const std::string& text);

}  // namespace lanewise
