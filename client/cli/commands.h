// Each command is in a file named after it.
#pragma once

#include <memory>

#include "client/cli/command_line.h"

namespace lanewise {

std::unique_ptr<Command> MakeAnalyzeCommand();
std::unique_ptr<Command> MakeCompileCommand();
std::unique_ptr<Command> MakeServeCommand();
std::unique_ptr<Command> MakeToolchainsCommand();
std::unique_ptr<Command> MakeWhyCommand();

}  // namespace lanewise
