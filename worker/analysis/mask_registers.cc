#include "worker/analysis/mask_registers.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "worker/analysis/opcodes.h"

namespace lanewise {
namespace {

bool IsVirtual(const llvm::MachineOperand& operand) {
  return operand.isReg() && operand.getReg().isVirtual();
}

bool KeepsBitsInPlace(const llvm::MachineInstr& instruction) {
  OpcodeClass kind = ClassOf(instruction);
  return kind == OpcodeClass::kBitwise || kind == OpcodeClass::kMove;
}

// The operand that the opcode itself takes as a mask, or null.
const llvm::MachineOperand* MaskOperand(const llvm::MachineInstr& instruction) {
  OpcodeClass kind = ClassOf(instruction);
  if (kind == OpcodeClass::kSavesMask || kind == OpcodeClass::kKill) {
    return instruction.explicit_uses().begin();
  }
  if (kind != OpcodeClass::kLaneWiseSelect) return nullptr;
  for (const llvm::MachineOperand& use : llvm::reverse(instruction.explicit_uses())) {
    if (use.isReg()) return &use;
  }
  return nullptr;
}

// Before selection an i1 has the type s1, or the class VReg_1.
bool HasBooleanType(llvm::Register id, const llvm::MachineRegisterInfo& registers) {
  if (registers.getType(id) == llvm::LLT::scalar(1)) return true;
  const llvm::TargetRegisterClass* kind = registers.getRegClassOrNull(id);
  return kind != nullptr && registers.getTargetRegisterInfo()->getRegSizeInBits(*kind) == 1;
}

bool IsVectorCondition(const llvm::MachineOperand& result) {
  const llvm::MachineInstr& instruction = *result.getParent();
  OpcodeClass kind = ClassOf(instruction);
  if (kind != OpcodeClass::kLaneWise && kind != OpcodeClass::kLaneWiseSelect) return false;
  if (IsVectorRegister(result)) return false;
  // V_S_EXP_F32 and its like compute a plain scalar.
  llvm::StringRef name = OpcodeName(instruction);
  return name.starts_with("V_") && !name.starts_with("V_S_");
}

}  // namespace

MaskRegisters::MaskRegisters(const llvm::MachineFunction& function)
    : function_(function), is_mask_(function.getRegInfo().getNumVirtRegs()) {
  const llvm::MachineRegisterInfo& registers = function.getRegInfo();
  for (const llvm::MachineBasicBlock& block : function) {
    for (const llvm::MachineInstr& instruction : block.instrs()) {
      for (const llvm::MachineOperand& result : instruction.defs()) {
        if (IsVirtual(result) &&
            (HasBooleanType(result.getReg(), registers) || IsVectorCondition(result))) {
          Add(result);
        }
      }
      if (const llvm::MachineOperand* mask = MaskOperand(instruction)) Add(*mask);
      if (KeepsBitsInPlace(instruction) &&
          PhysicalRegisterOf(instruction.getOperand(0)) == PhysicalRegister::kVcc) {
        for (const llvm::MachineOperand& use : instruction.explicit_uses()) Add(use);
      }
    }
  }
}

// Adds a register, and those that it is made of.
void MaskRegisters::Add(const llvm::MachineOperand& operand) {
  llvm::SmallVector<const llvm::MachineOperand*> stack = {&operand};
  while (!stack.empty()) {
    const llvm::MachineOperand& next = *stack.pop_back_val();
    if (!IsVirtual(next) || next.getSubReg() != 0 || IsMask(next)) continue;
    if (IsVectorRegister(next) && !HasBooleanType(next.getReg(), function_.getRegInfo())) continue;
    is_mask_[next.getReg().virtRegIndex()] = true;
    const llvm::MachineInstr* definition = DefinitionOf(next);
    if (definition == nullptr || !KeepsBitsInPlace(*definition)) continue;
    bitwise_instructions_ += ClassOf(*definition) == OpcodeClass::kBitwise;
    for (const llvm::MachineOperand& use : definition->explicit_uses()) stack.push_back(&use);
  }
}

bool MaskRegisters::IsMask(const llvm::MachineOperand& operand) const {
  return IsVirtual(operand) && is_mask_[operand.getReg().virtRegIndex()];
}

bool MaskRegisters::PassesMaskOn(const llvm::MachineInstr& instruction) const {
  return KeepsBitsInPlace(instruction) &&
         (IsMask(instruction.getOperand(0)) ||
          PhysicalRegisterOf(instruction.getOperand(0)) == PhysicalRegister::kVcc);
}

bool MaskRegisters::IsReadAsMask(const llvm::MachineOperand& use) const {
  const llvm::MachineInstr& user = *use.getParent();
  return HasBooleanType(use.getReg(), function_.getRegInfo()) || &use == MaskOperand(user) ||
         PassesMaskOn(user);
}

bool MaskRegisters::MakesMaskOfInteger(const llvm::MachineInstr& instruction) const {
  if (instruction.isPreISelOpcode()) return false;
  if (!KeepsBitsInPlace(instruction)) return llvm::none_of(instruction.defs(), IsVectorCondition);
  return llvm::any_of(instruction.explicit_uses(), [](const llvm::MachineOperand& use) {
    if (use.isImm()) return use.getImm() != 0 && use.getImm() != -1 && use.getImm() != UINT32_MAX;
    return use.isReg() &&
           (use.getSubReg() != 0 || PhysicalRegisterOf(use) == PhysicalRegister::kOtherScalar);
  });
}

}  // namespace lanewise
