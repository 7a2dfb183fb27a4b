// What an instruction's result is by itself, before its operands are looked at.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lanewise {

enum class Trait : uint8_t {
  // Divergent if an operand is.
  kPlain,
  kReadsVgpr,  // The same, but LLVM calls it divergent for having an operand in a VGPR.
  kIfFlag,     // The same, but LLVM calls it divergent for coming from amdgcn.if or amdgcn.else.

  // Sources of divergence.
  kPerLane,
  kVectorArgument,
  kVectorRegister,
  kVectorAsm,
  kPrivateLoad,
  kFlatLoad,
  kAtomic,
  kCall,
  kScalarAsMask,
  kUndefinedRegister,

  // Divergent in any case, but a divergent operand is the better explanation.
  kExecControl,
  kUnknownOperation,

  // Uniform whatever the operands are.
  kScalarArgument,
  kScalarRegister,
  kScalarAsm,
  kWaveResult,
  kWaveReduction,
  kWaveId,  // Differs between the waves of a workgroup.
  kSavedMask,
};

constexpr bool IsSource(Trait trait) {
  return Trait::kPerLane <= trait && trait < Trait::kExecControl;
}
constexpr bool IsSourceOfLastResort(Trait trait) {
  return Trait::kExecControl <= trait && trait < Trait::kScalarArgument;
}
constexpr bool IsAlwaysUniform(Trait trait) { return trait >= Trait::kScalarArgument; }

// A noun phrase for a value that has `trait`. `operation` is its intrinsic, callee or opcode.
std::string NounFor(Trait trait, std::string_view operation);

// A clause that says why such a value is divergent or uniform.
std::string ClauseFor(Trait trait, std::string_view operation);

// The trait of the intrinsic with this base name, where LLVM's target hooks have it wrong or do not
// tell enough. Otherwise kPlain.
Trait IntrinsicTrait(std::string_view name);

}  // namespace lanewise
