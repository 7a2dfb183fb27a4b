#include "client/cli/commands.h"
#include "client/environment.h"
#include "grpc/support/log.h"
#include "proto/log.h"

namespace lanewise {
namespace {

std::vector<CommandEntry> Commands() {
  std::vector<CommandEntry> commands = {
      {"analyze", "Report divergence, registers and occupancy", MakeAnalyzeCommand},
      {"why", "Explain why a value is divergent or uniform", MakeWhyCommand},
      {"compile", "Write the assembly or object that llc would", MakeCompileCommand},
      {"diff", "Compare two files or directories, and apply the gate", MakeDiffCommand},
      {"submit", "Record a run in a project", MakeSubmitCommand},
      {"compare", "Compare two runs, and apply the gate", MakeCompareCommand},
      {"runs", "List projects and runs, or delete runs", MakeRunsCommand},
      {"show", "Print a stored function's values and ISA", MakeShowCommand},
      {"history", "Follow a function or the totals along a branch", MakeHistoryCommand},
      {"query", "Filter and sort stored functions", MakeQueryCommand},
      {"regressions", "List or accept those on the main branch", MakeRegressionsCommand},
      {"status", "Show a server's workers and queue", MakeStatusCommand},
      {"token", "List, create or revoke access tokens", MakeTokenCommand},
  };
  for (CommandEntry& entry : ServiceCommands()) commands.push_back(std::move(entry));
  return commands;
}

// Only a server or a worker has a log. To other commands, a failed call says the same.
void LogForGrpc(gpr_log_func_args* line) {
  Log(Level::kWarning, "grpc", {{"error", line->message}});
}

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  if (lanewise::Environment("GRPC_VERBOSITY").empty()) gpr_set_log_function(lanewise::LogForGrpc);
  return lanewise::RunCommandLine(lanewise::Commands(), {argv + 1, argv + argc});
}
