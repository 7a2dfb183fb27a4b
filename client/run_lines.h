// Takes LLVM's own tests as they are: each distinct AMDGPU llc RUN line is one input.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "client/inputs.h"

namespace lanewise {

// Counts the llc commands for AMDGPU in RUN lines.
struct RunLineCounts {
  // A few lines for people to read.
  std::string Text() const;

  // Of those that write assembly:
  int followed = 0;                    // Each counts, even if another in its file is the same.
  std::map<std::string, int> skipped;  // By the reason.

  int without_assembly = 0;  // They write an object or machine IR, or nothing.
};

// Gives one input for each distinct line of `tests` that can be followed, under the name of its
// test, and adds to `counts`. A test that cannot be read stays as it is.
//
// What a test's own options set counts as written at the end of each line, so `global_isel` runs
// every line with GlobalISel. Options that no line has, such as `toolchain`, are kept.
std::vector<Input> FollowRunLines(std::span<const Input> tests, RunLineCounts& counts);

}  // namespace lanewise
