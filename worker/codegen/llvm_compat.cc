#include "worker/codegen/llvm_compat.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#endif

namespace lanewise {
namespace {

// A triple as the interfaces of this LLVM take it.
#if LLVM_VERSION_MAJOR >= 21
llvm::Triple ForModule(const llvm::Triple& triple) { return triple; }
#else
std::string ForModule(const llvm::Triple& triple) { return triple.str(); }
#endif
#if LLVM_VERSION_MAJOR >= 22
llvm::Triple ForMc(const llvm::Triple& triple) { return triple; }
#else
std::string ForMc(const llvm::Triple& triple) { return triple.str(); }
#endif

}  // namespace

llvm::Triple TripleOf(const llvm::Module& module) {
  llvm::Triple triple(module.getTargetTriple());
  return triple;
}

void SetTriple(llvm::Module& module, const llvm::Triple& triple) {
  module.setTargetTriple(ForModule(triple));
}

std::string AmdgcnDataLayout() {
  llvm::Triple triple("amdgcn-amd-amdhsa");
#if LLVM_VERSION_MAJOR >= 22
  return triple.computeDataLayout();
#else
  std::string unused;
  static const std::string layout =
      MakeTargetMachine(*llvm::TargetRegistry::lookupTarget("", triple, unused), triple, "", "",
                        llvm::CodeGenOptLevel::None)
          ->createDataLayout()
          .getStringRepresentation();
  return layout;
#endif
}

std::unique_ptr<llvm::MCSubtargetInfo> MakeSubtargetInfo(const llvm::Target& backend,
                                                         const llvm::Triple& triple) {
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      backend.createMCSubtargetInfo(ForMc(triple), "", ""));
}

std::unique_ptr<llvm::TargetMachine> MakeTargetMachine(const llvm::Target& backend,
                                                       const llvm::Triple& triple,
                                                       llvm::StringRef cpu,
                                                       llvm::StringRef features,
                                                       llvm::CodeGenOptLevel level) {
  llvm::TargetOptions options = llvm::codegen::InitTargetOptionsFromCodeGenFlags(triple);
  options.MCOptions.AsmVerbose = true;
  options.MCOptions.PreserveAsmComments = true;
  options.MCOptions.MCUseDwarfDirectory = llvm::MCTargetOptions::DefaultDwarfDirectory;
  options.BinutilsVersion = llvm::TargetMachine::parseBinutilsVersion("");
#if LLVM_VERSION_MAJOR >= 20
  options.VerifyArgABICompliance = 0;
#endif
  return std::unique_ptr<llvm::TargetMachine>(backend.createTargetMachine(
      ForModule(triple), cpu, features, options, llvm::codegen::getExplicitRelocModel(),
      llvm::codegen::getExplicitCodeModel(), level));
}

std::unique_ptr<llvm::MachineModuleInfo> MakeMachineModuleInfo(const llvm::TargetMachine& machine) {
#if LLVM_VERSION_MAJOR >= 20
  return std::make_unique<llvm::MachineModuleInfo>(&machine);
#else
  return std::make_unique<llvm::MachineModuleInfo>(
      static_cast<const llvm::LLVMTargetMachine*>(&machine));
#endif
}

void AddLibraryInfo(const llvm::TargetMachine& machine, const llvm::Module& module,
                    llvm::legacy::PassManagerBase& passes) {
  const llvm::Triple triple = TripleOf(module);
#if LLVM_VERSION_MAJOR >= 22
  const llvm::TargetOptions& options = machine.Options;
  passes.add(
      new llvm::TargetLibraryInfoWrapperPass(llvm::TargetLibraryInfoImpl(triple, options.VecLib)));
  passes.add(new llvm::RuntimeLibraryInfoWrapper(machine.getTargetTriple(), options.ExceptionModel,
                                                 options.FloatABIType, options.EABIVersion,
                                                 options.MCOptions.ABIName, options.VecLib));
#else
  passes.add(new llvm::TargetLibraryInfoWrapperPass(llvm::TargetLibraryInfoImpl(triple)));
#endif
}

llvm::Pass* MakeModuleAnalysisOfPrinter() {
#if LLVM_VERSION_MAJOR >= 20
  return nullptr;
#else
  const llvm::StringRef name = "amdgpu-resource-usage";
  return llvm::PassRegistry::getPassRegistry()->getPassInfo(name)->createPass();
#endif
}

const llvm::DiagnosticInfoWithLocationBase* WithLocation(const llvm::DiagnosticInfo& info) {
  switch (info.getKind()) {
#if LLVM_VERSION_MAJOR >= 20
    case llvm::DK_GenericWithLoc:
    case llvm::DK_RegAllocFailure:
#endif
    case llvm::DK_ResourceLimit:
    case llvm::DK_StackSize:
    case llvm::DK_Unsupported:
      return static_cast<const llvm::DiagnosticInfoWithLocationBase*>(&info);
    default:
      return llvm::dyn_cast<llvm::DiagnosticInfoOptimizationBase>(&info);
  }
}

}  // namespace lanewise
