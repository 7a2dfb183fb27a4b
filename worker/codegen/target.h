// Settles which GPU a module is compiled for. LLVM guesses where it is not told, and follows the
// module where the two disagree; here either is an error, unless `Options.as_llc` is set.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "lanewise/v1/report.pb.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "worker/analysis/entry_point.h"

namespace lanewise {

// Gives `module` a triple if it has none, and returns the machine that llc would make for the
// effective options. Those, and notes on what was assumed or changed, go into `result`.
absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> ResolveTarget(llvm::Module& module,
                                                                   const v1::Options& options,
                                                                   v1::ModuleResult& result);

}  // namespace lanewise
