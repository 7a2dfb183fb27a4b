#include "worker/codegen/pipeline.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "worker/codegen/llvm_compat.h"

namespace lanewise {
namespace {

template <typename Base, typename Unit>
class ObserverPass : public Base {
 public:
  explicit ObserverPass(std::function<void(const Unit&)> observe)
      : Base(id), observe_(std::move(observe)) {}

  llvm::StringRef getPassName() const override { return "Lanewise observer"; }
  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    Base::getAnalysisUsage(usage);
  }

 protected:
  bool Observe(const Unit& unit) {
    observe_(unit);
    return false;
  }

 private:
  static inline char id = 0;
  std::function<void(const Unit&)> observe_;
};

struct ModuleObserver : ObserverPass<llvm::ModulePass, llvm::Module> {
  using ObserverPass::ObserverPass;
  bool runOnModule(llvm::Module& module) override { return Observe(module); }
};

struct FunctionObserver : ObserverPass<llvm::FunctionPass, llvm::Function> {
  using ObserverPass::ObserverPass;
  bool runOnFunction(llvm::Function& function) override { return Observe(function); }
};

struct MachineObserver : ObserverPass<llvm::MachineFunctionPass, llvm::MachineFunction> {
  using ObserverPass::ObserverPass;
  bool runOnMachineFunction(llvm::MachineFunction& function) override { return Observe(function); }
};

}  // namespace

void Pipeline::Before(std::string_view pass, MakeObserver make) {
  before_.push_back({std::string(pass), std::move(make)});
}

void Pipeline::After(std::string_view pass, MakeObserver make) {
  after_.push_back({std::string(pass), std::move(make)});
}

void Pipeline::Run(llvm::CodeGenFileType file_type) {
  auto listen = [this](bool on) {
    return ObserveModule([=, this](auto&) { loaded_.diagnostics->ListenForRemovals(on); });
  };
  if (!loaded_.options.as_llc()) {
    Before(Diagnostics::kRemovalPass, listen(true));
    After(Diagnostics::kRemovalPass, listen(false));
  }

  llvm::TargetMachine& machine = *loaded_.machine;
  AddLibraryInfo(machine, *loaded_.module, *this);
  if (machine.addPassesToEmitFile(*this, stream, nullptr, file_type, /*DisableVerify=*/false)) {
    loaded_.context.emitError("the target cannot write this kind of file");
    return;
  }
  PassManager::add(new ModuleObserver([this](auto&) { Enter(nullptr); }));
  run(*loaded_.module);
}

void Pipeline::add(llvm::Pass* pass) {
  if (pass->getAsImmutablePass() != nullptr) return PassManager::add(pass);
  const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
  const std::string name((info != nullptr) ? info->getPassArgument() : pass->getPassName());
  // The IR was verified when it was read, and is again before selection. In between is one more.
  if (name == "verify" && ++verifiers_ == 1 && !loaded_.options.as_llc()) {
    delete pass;
    return;
  }
  // Left to the manager, a module analysis would come between the printer and its observers.
  if (pass->getPassName() == llvm::StringRef(kPrinter)) {
    if (llvm::Pass* analysis = MakeModuleAnalysisOfPrinter()) add(analysis);
  }

  // Each run of function passes is applied to one function after another.
  bool per_function = pass->getPassKind() < llvm::PT_CallGraphSCC;
  if (per_function && !among_function_passes_) {
    PassManager::add(new FunctionObserver([this](auto& function) { Enter(&function); }));
  } else if (pass->getPassKind() == llvm::PT_Module && among_function_passes_) {
    PassManager::add(new ModuleObserver([this](auto&) { Enter(nullptr); }));
  }
  among_function_passes_ = per_function;

  AddObservers(before_, name);
  PassManager::add(pass);  // This may delete `pass`.
  AddObservers(after_, name);
}

void Pipeline::AddObservers(const std::vector<Observer>& observers, llvm::StringRef pass) {
  for (const Observer& observer : observers) {
    if (observer.pass == pass) PassManager::add(observer.make());
  }
}

void Pipeline::Enter(const llvm::Function* function) {
  loaded_.diagnostics->SetCurrentFunction(function != nullptr ? function->getName() : "");
  if (enter_) enter_(function);
}

Pipeline::MakeObserver ObserveModule(std::function<void(const llvm::Module&)> observe) {
  return [observe = std::move(observe)] { return new ModuleObserver(observe); };
}

Pipeline::MakeObserver ObserveFunction(std::function<void(const llvm::Function&)> observe) {
  return [observe = std::move(observe)] { return new FunctionObserver(observe); };
}

Pipeline::MakeObserver ObserveMachine(std::function<void(const llvm::MachineFunction&)> observe) {
  return [observe = std::move(observe)] { return new MachineObserver(observe); };
}

}  // namespace lanewise
