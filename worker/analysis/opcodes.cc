#include "worker/analysis/opcodes.h"

#include <optional>
#include <vector>

#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Intrinsics.h"

namespace lanewise {
namespace {

OpcodeClass Classify(llvm::StringRef name) {
  auto starts = [&](auto... prefixes) { return (name.starts_with(prefixes) || ...); };
  auto has = [&](auto... parts) { return (name.contains(parts) || ...); };
  auto is = [&](auto... names) { return ((name == names) || ...); };

  if (starts("V_READLANE", "V_READFIRSTLANE")) return OpcodeClass::kReadLane;
  if (has("_dpp", "_DPP", "ADDTID", "_TR_", "_TR4_", "_TR6_", "_TR8_", "_TR16_", "WHOLE_WAVE",
          "MFMA", "SMFMAC", "WMMA", "BVH", "PARAM_LOAD", "DIRECT_LOAD") ||
      starts("V_MBCNT", "V_WRITELANE", "V_PERMLANE", "V_SET_INACTIVE", "V_INTERP", "DS_SWIZZLE",
             "DS_PERMUTE", "SI_PS_LIVE", "SI_LIVE_MASK")) {
    return OpcodeClass::kPerLane;
  }
  if (starts("V_CNDMASK", "V_ADDC_", "V_SUBB_", "V_SUBBREV_") && !has("_e32", "_sdwa")) {
    return OpcodeClass::kLaneWiseSelect;
  }
  if (starts("V_", "DS_READ", "DS_BPERMUTE", "BUFFER_LOAD", "TBUFFER_LOAD", "IMAGE_", "AV_MOV") ||
      is("REG_SEQUENCE", "INSERT_SUBREG", "WQM", "SOFT_WQM", "STRICT_WQM", "STRICT_WWM")) {
    return OpcodeClass::kLaneWise;
  }
  if (has("_SAVEEXEC_") || is("SI_IF", "SI_IF_BREAK")) return OpcodeClass::kSavesMask;
  if (starts("SI_KILL_I1", "SI_DEMOTE_I1")) return OpcodeClass::kKill;
  if (starts("S_AND_B", "S_OR_B", "S_XOR_B", "S_ANDN2_B", "S_ORN2_B", "S_NAND_B", "S_NOR_B",
             "S_XNOR_B", "S_NOT_B")) {
    return OpcodeClass::kBitwise;
  }
  if (starts("S_MOV_B", "S_CSELECT_B") || is("COPY", "PHI", "IMPLICIT_DEF")) {
    return OpcodeClass::kMove;
  }
  if (starts("S_LOAD_", "S_BUFFER_LOAD_")) return OpcodeClass::kScalarLoad;
  if (is("SI_WATERFALL_LOOP")) return OpcodeClass::kWaterfallBranch;
  if (is("S_CBRANCH_EXECNZ")) return OpcodeClass::kBranchIfAnyLane;
  if (starts("SI_SPILL_") && has("_SAVE", "_RESTORE")) return OpcodeClass::kSpill;
  return OpcodeClass::kOther;
}

const llvm::MachineRegisterInfo& RegistersOf(const llvm::MachineOperand& operand) {
  return operand.getParent()->getMF()->getRegInfo();
}

}  // namespace

OpcodeClass ClassOf(const llvm::MachineInstr& instruction) {
  // Opcodes have the same numbers on all GPUs.
  thread_local std::vector<std::optional<OpcodeClass>> classes;
  unsigned opcode = instruction.getOpcode();
  if (opcode >= classes.size()) classes.resize(opcode + 1);
  if (!classes[opcode]) classes[opcode] = Classify(OpcodeName(instruction));
  return *classes[opcode];
}

llvm::StringRef OpcodeName(const llvm::MachineInstr& instruction) {
  return instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
}

llvm::StringRef IntrinsicName(const llvm::MachineInstr& instruction) {
  if (!instruction.isPreISelOpcode()) return "";
  for (const llvm::MachineOperand& operand : instruction.operands()) {
    if (operand.isIntrinsicID()) return llvm::Intrinsic::getBaseName(operand.getIntrinsicID());
  }
  return "";
}

PhysicalRegister PhysicalRegisterOf(const llvm::MachineOperand& operand) {
  if (!operand.isReg() || !operand.getReg().isPhysical()) return PhysicalRegister::kNone;
  return llvm::StringSwitch<PhysicalRegister>(
             RegistersOf(operand).getTargetRegisterInfo()->getName(operand.getReg()))
      .StartsWith("EXEC", PhysicalRegister::kExec)
      .StartsWith("VGPR", PhysicalRegister::kVector)
      .StartsWith("AGPR", PhysicalRegister::kVector)
      .StartsWith("VCC", PhysicalRegister::kVcc)
      .Case("SCC", PhysicalRegister::kScc)
      .Case("MODE", PhysicalRegister::kMode)
      .Default(PhysicalRegister::kOtherScalar);
}

bool IsVectorRegister(const llvm::MachineOperand& operand) {
  if (!operand.isReg() || !operand.getReg().isVirtual()) return false;
  const llvm::MachineRegisterInfo& registers = RegistersOf(operand);
  const llvm::TargetRegisterClass* kind = registers.getRegClassOrNull(operand.getReg());
  return kind != nullptr && registers.getTargetRegisterInfo()->isDivergentRegClass(kind);
}

const llvm::MachineInstr* DefinitionOf(const llvm::MachineOperand& operand) {
  if (!operand.isReg() || !operand.getReg().isVirtual()) return nullptr;
  const llvm::MachineOperand* definition = RegistersOf(operand).getOneDef(operand.getReg());
  return definition != nullptr ? definition->getParent() : nullptr;
}

}  // namespace lanewise
