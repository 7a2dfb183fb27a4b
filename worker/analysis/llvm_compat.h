// The analysis's uses of LLVM interfaces that differ between versions.
#pragma once

#include <utility>

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/InstrTypes.h"

namespace lanewise {

// A tree between releases may have either name, so the version does not tell.
template <typename Target, typename Subject>
auto UniformityOf(const Target& target, const Subject& subject) {
  if constexpr (requires { target.getValueUniformity(subject); }) {
    return target.getValueUniformity(subject);
  } else {
    return target.getInstructionUniformity(subject);
  }
}

// What the target says of a value by itself: Default, AlwaysUniform or NeverUniform.
using TargetVerdict = decltype(UniformityOf(std::declval<llvm::TargetInstrInfo&>(),
                                            std::declval<llvm::MachineInstr&>()));

inline TargetVerdict AskTarget(const llvm::TargetTransformInfo& target, const llvm::Value& value) {
#if LLVM_VERSION_MAJOR >= 20
  // The attribute says that a call adds no divergence. LLVM 22 takes it to remove any, too.
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  if (call != nullptr && call->hasFnAttr(llvm::Attribute::NoDivergenceSource)) {
    return TargetVerdict::Default;
  }
#endif
#if LLVM_VERSION_MAJOR >= 22
  return UniformityOf(target, &value);
#else
  if (target.isSourceOfDivergence(&value)) return TargetVerdict::NeverUniform;
  return target.isAlwaysUniform(&value) ? TargetVerdict::AlwaysUniform : TargetVerdict::Default;
#endif
}

inline TargetVerdict AskTarget(const llvm::TargetInstrInfo& target,
                               const llvm::MachineInstr& instruction) {
  return UniformityOf(target, instruction);
}

}  // namespace lanewise
