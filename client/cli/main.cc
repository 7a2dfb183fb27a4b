#include "client/cli/commands.h"

int main(int argc, char** argv) {
  return lanewise::RunCommandLine(
      {
          {"analyze", "Report divergence, registers and occupancy", lanewise::MakeAnalyzeCommand},
          {"why", "Explain why a value is divergent or uniform", lanewise::MakeWhyCommand},
          {"compile", "Write the assembly or object that llc would", lanewise::MakeCompileCommand},
          {"toolchains", "List, add or remove builds of LLVM", lanewise::MakeToolchainsCommand},
          {"serve", "Run the service", lanewise::MakeServeCommand},
      },
      {argv + 1, argv + argc});
}
