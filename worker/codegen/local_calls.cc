#include "worker/codegen/local_calls.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace lanewise {
namespace {

bool Folds(const llvm::Value& value) {
  auto* instruction = const_cast<llvm::Instruction*>(llvm::dyn_cast<llvm::Instruction>(&value));
  if (instruction == nullptr) return llvm::isa<llvm::Constant>(value);
  return llvm::isa_and_present<llvm::Constant>(
      llvm::simplifyInstruction(instruction, instruction->getDataLayout()));
}

bool MayLoseBlocks(const llvm::Function& function) {
  if (llvm::range_size(llvm::depth_first(&function)) != function.size()) return true;
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
    if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      return intrinsic->getIntrinsicID() == llvm::Intrinsic::is_constant ||
             intrinsic->getIntrinsicID() == llvm::Intrinsic::objectsize;
    }
    return instruction.isTerminator() && instruction.getNumSuccessors() > 1 &&
           Folds(*instruction.getOperand(0));
  });
}

// Those that an effect or a branch depends on.
llvm::SetVector<const llvm::Instruction*> NeededInstructions(const llvm::Function& function) {
  llvm::SetVector<const llvm::Instruction*> needed;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (instruction.isTerminator() ||
        (instruction.mayHaveSideEffects() && !llvm::isa<llvm::AssumeInst>(instruction))) {
      needed.insert(&instruction);
    }
  }
  for (size_t i = 0; i < needed.size(); ++i) {
    for (const llvm::Value* operand : needed[i]->operand_values()) {
      if (const auto* source = llvm::dyn_cast<llvm::Instruction>(operand)) needed.insert(source);
    }
  }
  return needed;
}

}  // namespace

bool MayDropCall(std::span<const llvm::CallBase* const> calls, const llvm::TargetMachine& machine) {
  if (calls.empty()) return false;
  const llvm::Function& caller = *calls.front()->getFunction();
  if (caller.hasFnAttribute(llvm::Attribute::AlwaysInline) && caller.isDiscardableIfUnused())
    return true;
  if (MayLoseBlocks(caller)) return true;

  const llvm::FeatureBitset& features = machine.getSubtargetImpl(caller)->getFeatureBits();
  llvm::SetVector<const llvm::Instruction*> needed;
  llvm::DenseMap<const llvm::Function*, bool> tail_called;
  for (const llvm::CallBase* call : calls) {
    const llvm::Function& callee = *call->getCalledFunction();
    // A function is deleted for a feature that its GPU lacks, and then its callee may not be.
    if ((features & ~machine.getSubtargetImpl(callee)->getFeatureBits()).any()) return true;
    if (call->mayHaveSideEffects()) continue;
    if (needed.empty()) needed = NeededInstructions(caller);
    if (!needed.contains(call) ||
        llvm::all_of(call->users(), [](const llvm::User* user) { return Folds(*user); })) {
      return true;
    }
    // Two calls may be merged, which matters if only one is a tail call.
    if (tail_called.try_emplace(&callee, call->isTailCall()).first->second != call->isTailCall())
      return true;
  }
  return false;
}

}  // namespace lanewise
