// The options that say how to compile, which all commands that take IR share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cli/command_line.h"
#include "client/inputs.h"
#include "lanewise/v1/options.pb.h"

namespace lanewise {

struct CompileFlags {
  void Declare(Flags& flags);
  // For a command that takes one module, and so has no --from-run-lines.
  void DeclareForOneModule(Flags& flags);
  v1::Options ToOptions() const;
  // The inputs at `paths`: one for each file, or with --from-run-lines one for each distinct RUN
  // line, whose counts go to standard error. There is at least one for a list that is not empty.
  std::vector<Input> FindInputs(std::span<const std::string> paths,
                                const v1::Options& options) const;

  std::string mcpu;
  std::string mtriple;
  std::string toolchain;
  std::vector<std::string> mattr;
  std::optional<uint32_t> opt_level;
  bool global_isel = false;
  std::vector<std::string> llc_options;
  bool retarget = false;
  std::optional<uint32_t> dynamic_lds;
  bool verify_machine_code = false;
  bool from_run_lines = false;
};

struct StageFlag {
  void Declare(Flags& flags);
  v1::Stage ToStage() const;

  std::string name;
};

}  // namespace lanewise
