// The commands.
#pragma once

#include <memory>

#include "client/cli/command_line.h"

namespace lanewise {

std::unique_ptr<Command> MakeAnalyzeCommand();
std::unique_ptr<Command> MakeCompareCommand();
std::unique_ptr<Command> MakeCompileCommand();
std::unique_ptr<Command> MakeDiffCommand();
std::unique_ptr<Command> MakeHistoryCommand();
std::unique_ptr<Command> MakeQueryCommand();
std::unique_ptr<Command> MakeRegressionsCommand();
std::unique_ptr<Command> MakeRunsCommand();
std::unique_ptr<Command> MakeShowCommand();
std::unique_ptr<Command> MakeStatusCommand();
std::unique_ptr<Command> MakeSubmitCommand();
std::unique_ptr<Command> MakeTokenCommand();
std::unique_ptr<Command> MakeWhyCommand();

// Those that a build with only the client lacks.
std::vector<CommandEntry> ServiceCommands();
std::unique_ptr<Command> MakeBackupCommand();
std::unique_ptr<Command> MakeCheckCommand();
std::unique_ptr<Command> MakeRestoreCommand();
std::unique_ptr<Command> MakeServeCommand();
std::unique_ptr<Command> MakeToolchainsCommand();
std::unique_ptr<Command> MakeWorkerCommand();

}  // namespace lanewise
