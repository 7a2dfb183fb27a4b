// A function in IR, translated to a Graph and analysed.
#pragma once

#include <string>
#include <vector>

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ValueHandle.h"
#include "worker/analysis/sites.h"
#include "worker/analysis/snapshot.h"

namespace llvm {
class CallBase;
class ModuleSlotTracker;
class TargetMachine;
}  // namespace llvm

namespace lanewise {

// LLVM's analyses of a function.
struct IrAnalyses {
  const llvm::TargetTransformInfo& target;
  const llvm::DominatorTree& dominators;
  const llvm::CycleInfo& cycles;
  llvm::UniformityInfo& uniformity;
};

class IrSnapshot : public Snapshot {
 public:
  // The function as submitted. `slots` is only for Texts().
  IrSnapshot(const llvm::Function& function, const llvm::TargetMachine& machine, const Sites& sites,
             llvm::ModuleSlotTracker& slots);
  // The function as instruction selection sees it. `input` must outlive this object.
  IrSnapshot(const llvm::Function& function, const IrAnalyses& analyses, const Sites& sites,
             const IrSnapshot& input);

  // True only of constants and of values that were analysed. One made since, even at the address of
  // one that was deleted, may be anything.
  bool IsUniform(const llvm::Value& value) const;
  // Why the user sees different values of this operand in its lanes. Unspecified if it does not.
  Cause CauseOfUse(const llvm::Use& use) const;

  // The node of a value that was analysed, or kNone.
  NodeId Find(const llvm::Value* value) const;
  // The argument or instruction of a node. Later it is what has replaced that, or null.
  const llvm::Value* ValueOf(NodeId id) const { return values_[id]; }
  // The workgroup has a single lane, so that nothing can diverge.
  bool is_single_lane() const { return is_single_lane_; }

  std::string Operation(NodeId id) const override;
  std::vector<std::string> Texts() const override;

 private:
  void Build(const IrAnalyses& analyses, const Sites& sites);
  void NumberValues(const Sites& sites);
  void TraceTo(const IrSnapshot& input);

  const llvm::Function& function_;
  llvm::ModuleSlotTracker* slots_ = nullptr;
  bool is_single_lane_ = false;
  std::vector<llvm::WeakTrackingVH> values_;
  llvm::DenseMap<const llvm::Value*, NodeId> ids_;  // Also has the numbers of blocks.
};

// The base name of the intrinsic that `value` calls, such as "llvm.amdgcn.ballot", or else empty.
llvm::StringRef IntrinsicName(const llvm::Value& value);

// The intrinsic's name, "@f", "inline asm" or "a function pointer".
std::string DescribeCallee(const llvm::CallBase& call);

}  // namespace lanewise
