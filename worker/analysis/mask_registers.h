// Tells lane masks from scalars in machine IR.
//
// After instruction selection an i1 lives in SGPRs, with a bit for each lane, and nothing in its
// register class tells it from an integer. What makes it or uses it does: a mask is what a vector
// compare or carry writes, or what a select, a carry or a change of EXEC reads. From those uses the
// property flows back through copies, phis and bitwise instructions.
//
// One register can be both. A ballot is a compare's mask that is then read as an integer, and that
// integer is the same for all lanes. So each use is classified too.
#pragma once

#include <vector>

#include "llvm/CodeGen/Register.h"

namespace llvm {
class MachineFunction;
class MachineInstr;
class MachineOperand;
}  // namespace llvm

namespace lanewise {

class MaskRegisters {
 public:
  explicit MaskRegisters(const llvm::MachineFunction& function);

  // Whether the operand is a virtual register that holds an i1, uniform or not.
  bool IsMask(const llvm::MachineOperand& operand) const;
  // Whether each lane reads only its own bit of this operand.
  bool IsReadAsMask(const llvm::MachineOperand& use) const;
  // Whether `instruction` makes its mask out of an integer, whose bits may be anything.
  bool MakesMaskOfInteger(const llvm::MachineInstr& instruction) const;

  // The scalar bitwise instructions whose result is a mask.
  unsigned bitwise_instructions() const { return bitwise_instructions_; }

 private:
  void Add(const llvm::MachineOperand& operand);
  bool PassesMaskOn(const llvm::MachineInstr& instruction) const;

  const llvm::MachineFunction& function_;
  std::vector<bool> is_mask_;  // By virtual register.
  unsigned bitwise_instructions_ = 0;
};

}  // namespace lanewise
