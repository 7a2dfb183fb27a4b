// What AMDGPU's machine instructions do. The target's own headers are not installed, so this goes
// by the names of opcodes and registers, which have also changed less than their numbers.
#pragma once

#include <cstdint>

#include "llvm/ADT/StringRef.h"

namespace llvm {
class MachineInstr;
class MachineOperand;
}  // namespace llvm

namespace lanewise {

enum class OpcodeClass : uint8_t {
  kOther,

  // Vector instructions.
  kLaneWise,        // Each lane's result follows from that lane's operands.
  kLaneWiseSelect,  // The same, and its last register operand is a lane mask.
  kPerLane,         // Lanes can get different results from the same operands.
  kReadLane,

  // Scalar instructions.
  kBitwise,  // Each bit of the result follows from that bit of the operands.
  kMove,     // The result is one of the operands.
  kScalarLoad,

  // Instructions whose first operand is a lane mask that decides which lanes run on.
  kSavesMask,  // The result is a saved mask.
  kKill,

  kWaterfallBranch,
  kBranchIfAnyLane,
  kSpill,  // A save or a restore.
};

OpcodeClass ClassOf(const llvm::MachineInstr& instruction);
llvm::StringRef OpcodeName(const llvm::MachineInstr& instruction);

// The base name of the intrinsic that a generic instruction calls, or else empty.
llvm::StringRef IntrinsicName(const llvm::MachineInstr& instruction);

enum class PhysicalRegister : uint8_t { kNone, kVector, kVcc, kExec, kScc, kMode, kOtherScalar };

// kNone if the operand is not a physical register.
PhysicalRegister PhysicalRegisterOf(const llvm::MachineOperand& operand);

// Whether the operand is a virtual register in the VGPRs or AGPRs.
bool IsVectorRegister(const llvm::MachineOperand& operand);

// The one instruction that defines a virtual register, or null for any other operand.
const llvm::MachineInstr* DefinitionOf(const llvm::MachineOperand& operand);

}  // namespace lanewise
