#include "worker/analysis/traits.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/StringSwitch.h"

namespace lanewise {
namespace {

struct Wording {
  std::string_view noun;  // "{}" stands for the operation.
  std::string_view predicate;
};

Wording WordingOf(Trait trait) {
  switch (trait) {
    case Trait::kPlain:
    case Trait::kReadsVgpr:
    case Trait::kIfFlag:
      return {"{}", "follows its operands"};
    case Trait::kPerLane:
      return {"{}", "differs in each lane"};
    case Trait::kVectorArgument:
      return {"an argument that is not inreg", "arrives in a VGPR"};
    case Trait::kVectorRegister:
      return {"the register {}", "holds a value for each lane"};
    case Trait::kVectorAsm:
      return {"a VGPR result of inline asm", "may differ in each lane"};
    case Trait::kPrivateLoad:
      return {"a private load", "reads each lane's own memory"};
    case Trait::kFlatLoad:
      return {"a flat load", "may read each lane's own private memory"};
    case Trait::kAtomic:
      return {"{}", "is atomic, so each lane sees the effect of those before it"};
    case Trait::kCall:
      return {"a call to {}", "may return a different value in each lane"};
    case Trait::kScalarAsMask:
      return {"a scalar that is used as a lane mask", "gives each lane its own bit"};
    case Trait::kUndefinedRegister:
      return {"a register with no single definition", "may hold anything"};
    case Trait::kExecControl:
      return {"{}", "turns lanes on and off"};
    case Trait::kUnknownOperation:
      return {"{}", "is not known to treat all lanes alike"};
    case Trait::kScalarArgument:
      return {"a kernel or inreg argument", "is passed once for the whole wave"};
    case Trait::kScalarRegister:
      return {"an SGPR", "holds one value for the whole wave"};
    case Trait::kScalarAsm:
      return {"an SGPR result of inline asm", "holds one value for the whole wave"};
    case Trait::kWaveResult:
    case Trait::kWaveReduction:
    case Trait::kWaveId:
      return {"{}", "gives one result for the whole wave here"};
    case Trait::kSavedMask:
      return {"a saved exec mask", "is one value for the whole wave"};
  }
  return {};
}

}  // namespace

std::string NounFor(Trait trait, std::string_view operation) {
  std::string noun(WordingOf(trait).noun);
  if (size_t at = noun.find("{}"); at != std::string::npos) noun.replace(at, 2, operation);
  return noun;
}

std::string ClauseFor(Trait trait, std::string_view operation) {
  return NounFor(trait, operation).append(" ").append(WordingOf(trait).predicate);
}

// By name, so that the table holds for LLVM versions that lack some of them.
Trait IntrinsicTrait(std::string_view name) {
  llvm::StringRef rest(name);
  if (!rest.consume_front("llvm.amdgcn.")) return Trait::kPlain;
  return llvm::StringSwitch<Trait>(rest)
      .StartsWith("wave.reduce.", Trait::kWaveReduction)
      .Case("wave.id", Trait::kWaveId)
      .Case("s.get.waveid.in.workgroup", Trait::kWaveId)
      .Case("if.break", Trait::kSavedMask)
      .Case("if", Trait::kExecControl)
      .Case("else", Trait::kExecControl)
      .Case("loop", Trait::kExecControl)
      // These give lanes different results from the same operands.
      .StartsWith("set.inactive", Trait::kPerLane)
      .Case("inverse.ballot", Trait::kPerLane)
      .Case("init.whole.wave", Trait::kPerLane)
      .Case("ds.permute", Trait::kPerLane)
      .Default(Trait::kPlain);
}

}  // namespace lanewise
