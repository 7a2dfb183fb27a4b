// The analysis's uses of LLVM interfaces that differ between versions.
#pragma once

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/InstrTypes.h"

namespace lanewise {

// What the target says of a value by itself: Default, AlwaysUniform or NeverUniform.
using TargetVerdict = llvm::InstructionUniformity;

inline TargetVerdict AskTarget(const llvm::TargetTransformInfo& target, const llvm::Value& value) {
  // The attribute says that a call adds no divergence. LLVM 22 takes it to remove any, too.
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  if (call != nullptr && call->hasFnAttr(llvm::Attribute::NoDivergenceSource)) {
    return TargetVerdict::Default;
  }
  return target.getInstructionUniformity(&value);
}

inline TargetVerdict AskTarget(const llvm::TargetInstrInfo& target,
                               const llvm::MachineInstr& instruction) {
  return target.getInstructionUniformity(instruction);
}

}  // namespace lanewise
