// Follows one function through the compiler and fills in what the analysis says of it.
#pragma once

#include "lanewise/v1/report.pb.h"
#include "worker/analysis/sites.h"

namespace llvm {
class Function;
class ModuleSlotTracker;
class TargetMachine;
}  // namespace llvm

namespace lanewise {

class FunctionAnalysis {
 public:
  // Analyses `function` as submitted, without changing it. Writes to `result`, which must outlive
  // this object. `slots` is shared by the functions of a module, since making one walks it all.
  FunctionAnalysis(llvm::Function& function, const llvm::TargetMachine& machine,
                   llvm::ModuleSlotTracker& slots, v1::Stage listed, v1::FunctionResult& result);

 private:
  Sites sites_;
  v1::FunctionResult& result_;
};

}  // namespace lanewise
