// Whether a function's calls last until code is made.
#pragma once

#include <span>

#include "llvm/IR/InstrTypes.h"
#include "llvm/Target/TargetMachine.h"

namespace lanewise {

// Whether codegen's passes over IR may remove one of `calls`, which are all in one function and go
// to functions that are defined. In IR that has been optimised they almost never can.
bool MayDropCall(std::span<const llvm::CallBase* const> calls, const llvm::TargetMachine& machine);

}  // namespace lanewise
