// Names what may write to the address of a load before it.
//
// LLVM marks the uniform global loads that nothing in the kernel may clobber, since only those can
// go through the scalar cache. It does not say what it found for the others, so this repeats its
// walk of MemorySSA for them.
#pragma once

#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/IR/ValueMap.h"

namespace llvm {
class AAResults;
class LoadInst;
class MemorySSA;
}  // namespace llvm

namespace lanewise {

class Clobbers {
 public:
  // Call just after LLVM has marked the loads, with the analyses that it used.
  void Find(const llvm::Function& function, const llvm::UniformityInfo& uniformity,
            llvm::MemorySSA& memory, llvm::AAResults& aliases);

  // Null if none was found, or it has been deleted since.
  const llvm::Instruction* Of(const llvm::LoadInst& load) const;

 private:
  llvm::ValueMap<const llvm::Value*, llvm::WeakVH> clobbers_;
};

// Whether LLVM has found, or was told, that nothing writes to the address.
bool IsKnownUnclobbered(const llvm::LoadInst& load);

}  // namespace lanewise
