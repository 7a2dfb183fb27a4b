// Loads a module into this process, for tests that look at LLVM's objects themselves.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "llvm/IR/ModuleSlotTracker.h"
#include "worker/analysis/ir_snapshot.h"
#include "worker/codegen/llvm_setup.h"
#include "worker/codegen/loaded_module.h"

namespace lanewise {

inline absl::StatusOr<std::unique_ptr<LoadedModule>> TryLoad(const std::string& text,
                                                             const std::string& mcpu,
                                                             const std::string& mtriple = "") {
  static const absl::Status set_up = SetUpLlvm({});
  if (!set_up.ok()) return set_up;
  v1::Options options;
  options.set_mcpu(mcpu);
  options.set_mtriple(mtriple);
  return LoadedModule::Load(text, options);
}

// Throws if the module is not valid.
inline std::unique_ptr<LoadedModule> Load(const std::string& text) {
  absl::StatusOr<std::unique_ptr<LoadedModule>> loaded = TryLoad(text, "gfx900");
  if (!loaded.ok()) throw std::runtime_error(loaded.status().ToString());
  return *std::move(loaded);
}

// A function of a loaded module, analysed as input.
struct AnalyzedIr {
  AnalyzedIr(const LoadedModule& loaded, const llvm::Function& function)
      : slots(loaded.module.get()), snapshot(function, *loaded.machine, Sites(function), slots) {}

  llvm::ModuleSlotTracker slots;
  IrSnapshot snapshot;
};

}  // namespace lanewise
