#include "worker/codegen/spills.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace lanewise {
namespace {

struct Saves {
  unsigned sgprs = 0;
  unsigned vector_registers = 0;
  unsigned agprs = 0;
};

// The register allocator spills with pseudo-instructions such as SI_SPILL_S64_SAVE and
// SI_SPILL_AV128_SAVE, whose names give the bank and the width.
Saves CountSaves(const llvm::MachineFunction& function) {
  const llvm::TargetSubtargetInfo& subtarget = function.getSubtarget();
  const llvm::TargetInstrInfo& instructions = *subtarget.getInstrInfo();
  Saves saves;
  for (const llvm::MachineBasicBlock& block : function) {
    for (const llvm::MachineInstr& instruction : block.instrs()) {
      llvm::StringRef name = instructions.getName(instruction.getOpcode());
      if (!name.consume_front("SI_SPILL_") || !name.consume_back("_SAVE")) continue;
      unsigned bits = 0;
      if (name.drop_until(llvm::isDigit).getAsInteger(10, bits)) continue;
      const unsigned registers = llvm::divideCeil(bits, 32);
      if (name.starts_with("S")) {
        saves.sgprs += registers;
        continue;
      }
      saves.vector_registers += registers;
      llvm::Register saved = instruction.getOperand(0).getReg();
      if (saved.isPhysical() &&
          llvm::StringRef(subtarget.getRegisterInfo()->getName(saved)).starts_with("AGPR")) {
        saves.agprs += registers;
      }
    }
  }
  return saves;
}

}  // namespace

void ObserveSpills(Pipeline& pipeline,
                   const std::function<v1::Metrics*(const llvm::Function&)>& find) {
  // Each of these passes replaces the pseudo-instructions of its bank.
  pipeline.Before("si-lower-sgpr-spills", ObserveMachine([find](const auto& function) {
                    if (v1::Metrics* metrics = find(function.getFunction())) {
                      metrics->set_spilled_sgprs(CountSaves(function).sgprs);
                    }
                  }));
  pipeline.Before("prologepilog", ObserveMachine([find](const auto& function) {
                    if (v1::Metrics* metrics = find(function.getFunction())) {
                      Saves saves = CountSaves(function);
                      metrics->set_spilled_vgprs(saves.vector_registers);
                      metrics->set_spilled_agprs(saves.agprs);
                    }
                  }));
}

}  // namespace lanewise
