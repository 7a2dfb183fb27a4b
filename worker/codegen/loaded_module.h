// A module that is ready to compile, with all that LLVM needs for it.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lanewise/v1/report.pb.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "worker/codegen/diagnostics.h"

namespace lanewise {

// Compiling changes the module, so each of these serves one compilation.
struct LoadedModule {
  // Parses and verifies `content`, and settles its target. `SetUpLlvm` must have been given the
  // same selector and llc options.
  static absl::StatusOr<std::unique_ptr<LoadedModule>> Load(std::string_view content,
                                                            const v1::Options& options);

  v1::Options options;
  v1::ModuleResult result;  // The target and the notes.
  llvm::LLVMContext context;
  Diagnostics* diagnostics = nullptr;  // Owned by `context`.
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
  // Set if the input is machine IR.
  std::unique_ptr<llvm::MachineModuleInfo> machine_functions;
  // The definitions, in the module's order. The engine's protocol numbers functions by this list.
  std::vector<llvm::Function*> functions;
};

}  // namespace lanewise
