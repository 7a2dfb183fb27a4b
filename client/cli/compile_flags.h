// The options that say how to compile, which all commands that take IR share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/command_line.h"
#include "lanewise/v1/options.pb.h"

namespace lanewise {

struct CompileFlags {
  void Declare(Flags& flags);
  v1::Options ToOptions() const;

  std::string mcpu;
  std::string mtriple;
  std::string toolchain;
  std::vector<std::string> mattr;
  std::optional<uint32_t> opt_level;
  bool global_isel = false;
  std::vector<std::string> llc_options;
  bool retarget = false;
  std::optional<uint32_t> dynamic_lds;
};

struct StageFlag {
  void Declare(Flags& flags);
  v1::Stage ToStage() const;

  std::string name;
};

}  // namespace lanewise
