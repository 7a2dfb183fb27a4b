// Reads the directives of a test for lit, LLVM's test runner. Nothing is ever run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lanewise {

// A command of a RUN line, with quotes removed and substitutions such as %s left as they are.
struct LitCommand {
  std::vector<std::string> words;  // Without redirections.
  std::string input_file;          // What follows `<`.
  bool piped = false;              // It reads the output of the command before it.
  bool conditional = false;        // Its line has a %if.
};

struct LitScript {
  static LitScript Parse(std::string_view text);

  std::vector<LitCommand> commands;
  bool expected_to_fail = false;  // "XFAIL: *". Other conditions are about the host.
  bool needs_features = false;    // It has REQUIRES, so it is not meant for every build of LLVM.
};

}  // namespace lanewise
