#include "worker/codegen/analysis_observers.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace lanewise {
namespace {

// An observer of IR that is handed the legacy analyses `Required`.
template <typename... Required>
class IrObserver : public llvm::FunctionPass {
 public:
  using Observe = void (*)(FunctionAnalysis&, const llvm::Function&, Required&...);

  static Pipeline::MakeObserver Make(const FindAnalysis& find, Observe observe) {
    return [=] { return new IrObserver(find, observe); };
  }

  llvm::StringRef getPassName() const override { return "Lanewise analysis"; }
  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    (usage.addRequired<Required>(), ...);
  }
  bool runOnFunction(llvm::Function& function) override {
    FunctionAnalysis* analysis = find_(function);
    if (analysis != nullptr && !function.hasAvailableExternallyLinkage()) {
      observe_(*analysis, function, getAnalysis<Required>()...);
    }
    return false;
  }

 private:
  IrObserver(FindAnalysis find, Observe observe)
      : FunctionPass(id), find_(std::move(find)), observe_(observe) {}

  static inline char id = 0;
  FindAnalysis find_;
  Observe observe_;
};

}  // namespace

void AddAnalysisObservers(Pipeline& pipeline, const FindAnalysis& find) {
  pipeline.After("amdgpu-lower-kernel-arguments",
                 IrObserver<>::Make(find, [](auto& analysis, auto& function) {
                   analysis.SeeLoweredArguments(function);
                 }));
  pipeline.After(
      "amdgpu-annotate-uniform",
      IrObserver<llvm::UniformityInfoWrapperPass, llvm::MemorySSAWrapperPass,
                 llvm::AAResultsWrapperPass>::Make(find, [](auto& analysis, auto& function,
                                                            auto& uniformity, auto& memory,
                                                            auto& aliases) {
        analysis.clobbers().Find(function, uniformity.getUniformityInfo(), memory.getMSSA(),
                                 aliases.getAAResults());
      }));

  // SelectionDAG goes on to use the same analyses, so they are computed only once.
  using SelectedObserver =
      IrObserver<llvm::TargetTransformInfoWrapperPass, llvm::DominatorTreeWrapperPass,
                 llvm::CycleInfoWrapperPass, llvm::UniformityInfoWrapperPass>;
  const Pipeline::MakeObserver see_selected =
      SelectedObserver::Make(find, [](auto& analysis, auto& function, auto& target,
                                      auto& dominators, auto& cycles, auto& uniformity) {
        analysis.SeeSelected(function, {target.getTTI(function), dominators.getDomTree(),
                                        cycles.getResult(), uniformity.getUniformityInfo()});
      });
  pipeline.Before("irtranslator", see_selected);
  pipeline.Before("amdgpu-isel", see_selected);

  auto machine_observer = [&](auto see) {
    return ObserveMachine([find, see](const llvm::MachineFunction& function) {
      if (FunctionAnalysis* analysis = find(function.getFunction())) {
        std::invoke(see, *analysis, function);
      }
    });
  };
  for (const char* pass : {"irtranslator", "legalizer", "regbankselect", "amdgpu-regbanklegalize",
                           "instruction-select"}) {
    pipeline.After(pass, machine_observer([pass](FunctionAnalysis& analysis, auto& function) {
                     analysis.SeeGlobalIsel(function, pass);
                   }));
  }
  pipeline.After("finalize-isel", machine_observer(&FunctionAnalysis::SeeMachine));
  pipeline.Before("si-lower-sgpr-spills", machine_observer(&FunctionAnalysis::SeeSpills));
  pipeline.Before("prologepilog", machine_observer(&FunctionAnalysis::SeeSpills));
}

}  // namespace lanewise
