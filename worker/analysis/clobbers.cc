#include "worker/analysis/clobbers.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "worker/analysis/entry_point.h"
#include "worker/analysis/ir_snapshot.h"

namespace lanewise {
namespace {

// To MemorySSA, whatever orders memory also writes all of it.
bool MayWrite(const llvm::Instruction& writer, const llvm::LoadInst& load,
              llvm::AAResults& aliases) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(writer)) {
    return !aliases.isNoAlias(writer.getOperand(0), load.getPointerOperand());
  }
  llvm::StringRef intrinsic = IntrinsicName(writer);
  return !llvm::isa<llvm::FenceInst>(writer) && !intrinsic.contains("barrier") &&
         intrinsic != "llvm.amdgcn.iglp.opt";
}

llvm::Instruction* FindClobber(const llvm::LoadInst& load, llvm::MemorySSA& memory,
                               llvm::AAResults& aliases) {
  const llvm::MemoryUseOrDef* access = memory.getMemoryAccess(&load);
  if (access == nullptr) return nullptr;
  const llvm::MemoryLocation location = llvm::MemoryLocation::get(&load);
  llvm::SmallVector<llvm::MemoryAccess*> stack = {access->getDefiningAccess()};
  llvm::SmallPtrSet<llvm::MemoryAccess*, 8> seen;
  while (!stack.empty()) {
    llvm::MemoryAccess* next =
        memory.getWalker()->getClobberingMemoryAccess(stack.pop_back_val(), location);
    if (memory.isLiveOnEntryDef(next) || !seen.insert(next).second) continue;
    if (auto* definition = llvm::dyn_cast<llvm::MemoryDef>(next)) {
      if (MayWrite(*definition->getMemoryInst(), load, aliases)) return definition->getMemoryInst();
      stack.push_back(definition->getDefiningAccess());
    } else {
      for (llvm::Value* incoming : llvm::cast<llvm::MemoryPhi>(next)->incoming_values()) {
        stack.push_back(llvm::cast<llvm::MemoryAccess>(incoming));
      }
    }
  }
  return nullptr;
}

}  // namespace

void Clobbers::Find(const llvm::Function& function, const llvm::UniformityInfo& uniformity,
                    llvm::MemorySSA& memory, llvm::AAResults& aliases) {
  if (!IsEntryPoint(function)) return;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr && load->getPointerAddressSpace() == llvm::AMDGPUAS::GLOBAL_ADDRESS &&
        uniformity.isUniform(load->getPointerOperand()) && !IsKnownUnclobbered(*load)) {
      clobbers_[load] = FindClobber(*load, memory, aliases);
    }
  }
}

const llvm::Instruction* Clobbers::Of(const llvm::LoadInst& load) const {
  return llvm::cast_or_null<llvm::Instruction>(clobbers_.lookup(&load));
}

bool IsKnownUnclobbered(const llvm::LoadInst& load) {
  return load.hasMetadata("amdgpu.noclobber") ||
         load.hasMetadata(llvm::LLVMContext::MD_invariant_load);
}

}  // namespace lanewise
