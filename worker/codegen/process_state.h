// What compiling a module leaves behind in LLVM's static variables.
#pragma once

#include "worker/codegen/loaded_module.h"

namespace lanewise {

// LLVM works out the default operand of s_waitcnt_depctr once, for the first GPU that needs it.
// That of gfx10.1 lacks a field that later GPUs have, so one process cannot serve both.
class ProcessState {
 public:
  // Whether this process would give `loaded` the code that a new one would. The first module is
  // always admitted.
  bool Admit(const LoadedModule& loaded);

 private:
  unsigned encodings_ = 0;  // A bit for each of the two that the process has seen.
};

}  // namespace lanewise
