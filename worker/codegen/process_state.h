// What compiling a module leaves behind in LLVM's static variables.
#pragma once

#include <vector>

#include "llvm/IR/InstrTypes.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "worker/codegen/loaded_module.h"

namespace lanewise {

// Whether `call` chooses one of the scheduling strategies of llvm.amdgcn.iglp.opt whose counts of
// instructions pass from each function that uses them to the next.
bool SchedulesWithStatics(const llvm::CallBase& call);

class ProcessState {
 public:
  // Whether this process would give `loaded` the code that a new one would. The first module is
  // always admitted.
  bool Admit(const LoadedModule& loaded);

 private:
  // LLVM works out the default operand of s_waitcnt_depctr once, for the first GPU that needs it.
  // That of gfx10.1 lacks a field that later GPUs have. This has a bit for each of the two.
  unsigned encodings_ = 0;
  // GlobalISel makes its rules for register banks once, from the features of the first function.
  std::vector<llvm::FeatureBitset> features_;
  bool scheduled_with_statics_ = false;
};

}  // namespace lanewise
