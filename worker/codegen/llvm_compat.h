// Codegen's uses of LLVM interfaces, and of LLVM's output, that differ between versions.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

namespace lanewise {

// The comment after a function that gives all its SGPRs.
inline constexpr const char* kSgprsFigure = LLVM_VERSION_MAJOR >= 20 ? "TotalNumSgprs" : "NumSgprs";

// Followed by a number of bytes, the feature that gives a workgroup's LDS.
inline constexpr const char* kLdsSizeFeature =
    LLVM_VERSION_MAJOR >= 20 ? "addressablelocalmemorysize" : "localmemorysize";

// Whether occupancy is the best among the workgroup sizes that a kernel allows, or that of the
// largest.
inline constexpr bool kOccupancyOfBestGroupSize = LLVM_VERSION_MAJOR >= 20;

llvm::Triple TripleOf(const llvm::Module& module);
void SetTriple(llvm::Module& module, const llvm::Triple& triple);

// The same for every amdgcn triple.
std::string AmdgcnDataLayout();

std::unique_ptr<llvm::MCSubtargetInfo> MakeSubtargetInfo(const llvm::Target& backend,
                                                         const llvm::Triple& triple);
// Makes it as llc does, from the command-line options.
std::unique_ptr<llvm::TargetMachine> MakeTargetMachine(const llvm::Target& backend,
                                                       const llvm::Triple& triple,
                                                       llvm::StringRef cpu,
                                                       llvm::StringRef features,
                                                       llvm::CodeGenOptLevel level);
std::unique_ptr<llvm::MachineModuleInfo> MakeMachineModuleInfo(const llvm::TargetMachine& machine);

// Adds what llc tells the passes about libraries.
void AddLibraryInfo(const llvm::TargetMachine& machine, const llvm::Module& module,
                    llvm::legacy::PassManagerBase& passes);

// The analysis of the whole module that the assembly printer requires, or null if it has none.
llvm::Pass* MakeModuleAnalysisOfPrinter();

// Null if the diagnostic is of a kind that has no location.
const llvm::DiagnosticInfoWithLocationBase* WithLocation(const llvm::DiagnosticInfo& info);

}  // namespace lanewise
