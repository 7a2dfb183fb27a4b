// A function in SSA machine IR, generic or selected, translated to a Graph and analysed.
//
// Each virtual register is a node, so each output of an instruction has its own verdict. The
// terminators of a block together are one branch.
#pragma once

#include <string>
#include <vector>

#include "llvm/CodeGen/Register.h"
#include "worker/analysis/sites.h"
#include "worker/analysis/snapshot.h"

namespace llvm {
class MachineBasicBlock;
class MachineFunction;
class MachineInstr;
}  // namespace llvm

namespace lanewise {

class MachineSnapshot : public Snapshot {
 public:
  // `is_single_lane` says that the workgroup has one lane, so that nothing can diverge.
  MachineSnapshot(const llvm::MachineFunction& function, const Sites& sites, bool is_single_lane);

  // True only of virtual registers that were analysed. One made since may be anything.
  bool IsUniform(llvm::Register id) const;

  // The node of a virtual register that was analysed, or kNone.
  NodeId Find(llvm::Register id) const;
  BlockId Find(const llvm::MachineBasicBlock& block) const;
  const llvm::MachineInstr& InstructionOf(NodeId id) const { return *instructions_[id]; }
  const llvm::MachineFunction& function() const { return function_; }
  unsigned lane_mask_instructions() const { return lane_mask_instructions_; }

  std::string Operation(NodeId id) const override;
  std::vector<std::string> Texts() const override;

 private:
  void NumberValues(const Sites& sites);

  const llvm::MachineFunction& function_;
  std::vector<const llvm::MachineInstr*> instructions_;  // By node.
  std::vector<NodeId> ids_;                              // By virtual register.
  std::vector<BlockId> block_ids_;                       // By block number.
  unsigned lane_mask_instructions_ = 0;
};

}  // namespace lanewise
