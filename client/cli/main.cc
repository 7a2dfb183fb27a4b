#include "client/cli/commands.h"

int main(int argc, char** argv) {
  return lanewise::RunCommandLine(
      {
          {"analyze", "Report divergence, registers and occupancy", lanewise::MakeAnalyzeCommand},
          {"why", "Explain why a value is divergent or uniform", lanewise::MakeWhyCommand},
          {"compile", "Write the assembly or object that llc would", lanewise::MakeCompileCommand},
          {"diff", "Compare two files or directories, and apply the gate",
           lanewise::MakeDiffCommand},
          {"submit", "Record a run in a project", lanewise::MakeSubmitCommand},
          {"compare", "Compare two runs, and apply the gate", lanewise::MakeCompareCommand},
          {"runs", "List projects and runs, or delete runs", lanewise::MakeRunsCommand},
          {"show", "Print a stored function's values and ISA", lanewise::MakeShowCommand},
          {"history", "Follow a function or the totals along a branch",
           lanewise::MakeHistoryCommand},
          {"query", "Filter and sort stored functions", lanewise::MakeQueryCommand},
          {"regressions", "List or accept those on the main branch",
           lanewise::MakeRegressionsCommand},
          {"toolchains", "List, add or remove builds of LLVM", lanewise::MakeToolchainsCommand},
          {"serve", "Run the service", lanewise::MakeServeCommand},
      },
      {argv + 1, argv + argc});
}
