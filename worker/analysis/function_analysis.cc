#include "worker/analysis/function_analysis.h"

#include "llvm/ADT/GenericUniformityImpl.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Target/TargetMachine.h"
#include "proto/text.h"

namespace lanewise {

FunctionAnalysis::FunctionAnalysis(llvm::Function& function, const llvm::TargetMachine& machine,
                                   llvm::ModuleSlotTracker& slots, v1::Stage listed,
                                   v1::FunctionResult& result)
    : sites_(function), result_(result) {
  llvm::TargetTransformInfo target = machine.getTargetTransformInfo(function);
  llvm::DominatorTree dominators(function);
  llvm::CycleInfo cycles;
  cycles.compute(function);
  llvm::UniformityInfo uniformity(dominators, cycles, &target);
  if (target.hasBranchDivergence(&function)) uniformity.compute();

  slots.incorporateFunction(function);
  auto describe = [&](v1::Value& value, const llvm::Value& named, bool divergent) {
    std::string name;
    llvm::raw_string_ostream out(name);
    named.printAsOperand(out, /*PrintType=*/false, slots);
    value.set_name(ValidText(name));
    value.set_uniformity(divergent ? v1::UNIFORMITY_DIVERGENT : v1::UNIFORMITY_UNIFORM);
    value.set_compiler_uniformity(value.uniformity());
    return divergent;
  };
  int divergent_values = 0;
  int divergent_branches = 0;
  for (const llvm::Argument& argument : function.args()) {
    divergent_values +=
        describe(*result_.add_values(), argument, uniformity.isDivergent(&argument));
  }
  for (const llvm::BasicBlock& block : function) {
    for (const llvm::Instruction& instruction : block) {
      if (instruction.getType()->isVoidTy()) continue;
      const llvm::Value* defined = &instruction;
      v1::Value& value = *result_.add_values();
      divergent_values += describe(value, instruction, uniformity.isDivergent(defined));
      if (uint32_t site = sites_.Find(instruction.getDebugLoc())) {
        value.mutable_location()->set_site(site);
      }
    }
    if (block.getTerminator()->getNumSuccessors() > 1) {
      divergent_branches +=
          describe(*result_.add_branches(), block, uniformity.hasDivergentTerminator(block));
    }
  }
  v1::Metrics& metrics = *result_.mutable_metrics();
  metrics.set_values(result_.values_size());
  metrics.set_divergent_values(divergent_values);
  metrics.set_branches(result_.branches_size());
  metrics.set_divergent_branches(divergent_branches);
}

}  // namespace lanewise
