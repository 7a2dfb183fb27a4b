// llc's pass pipeline, with places to watch it from.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Support/CodeGen.h"
#include "worker/codegen/loaded_module.h"

namespace llvm {
class MachineFunction;
}  // namespace llvm

namespace lanewise {

// The passes write to this until they are destroyed, so it is a base that outlives their manager.
struct PipelineOutput {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream{bytes};
};

// An observer is a pass that changes nothing and preserves every analysis. It may require only
// analyses that are already there at its place: the machine code must stay exactly llc's.
class Pipeline : private PipelineOutput, private llvm::legacy::PassManager {
 public:
  using MakeObserver = std::function<llvm::Pass*()>;

  static constexpr std::string_view kPrinter = "AMDGPU Assembly Printer";

  explicit Pipeline(LoadedModule& loaded) : loaded_(loaded) {}

  // `pass` is the argument that `llc -debug-pass=Arguments` prints, or the name of a pass that has
  // none. An observer is made for each time that the pass occurs.
  void Before(std::string_view pass, MakeObserver make);
  void After(std::string_view pass, MakeObserver make);

  // Calls `enter` whenever passes move on to another function, and with null for module passes.
  void OnFunction(std::function<void(const llvm::Function*)> enter) { enter_ = std::move(enter); }

  // Compiles the module, once. Errors are left in `LoadedModule::diagnostics`.
  void Run(llvm::CodeGenFileType file_type);

  // What has been written so far.
  std::string_view output() const { return bytes.str(); }

 private:
  struct Observer {
    std::string pass;
    MakeObserver make;
  };

  void add(llvm::Pass* pass) override;
  void AddObservers(const std::vector<Observer>& observers, llvm::StringRef pass);
  void Enter(const llvm::Function* function);

  LoadedModule& loaded_;
  std::vector<Observer> before_;
  std::vector<Observer> after_;
  std::function<void(const llvm::Function*)> enter_;
  bool among_function_passes_ = false;
  int verifiers_ = 0;
};

// Observers that require no analysis.
Pipeline::MakeObserver ObserveModule(std::function<void(const llvm::Module&)> observe);
Pipeline::MakeObserver ObserveFunction(std::function<void(const llvm::Function&)> observe);
Pipeline::MakeObserver ObserveMachine(std::function<void(const llvm::MachineFunction&)> observe);

}  // namespace lanewise
