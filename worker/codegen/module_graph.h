// Who refers to whom in a module, and what that means for compiling a function without the rest.
//
// A function compiled with only its transitive callees gets llc's code for the whole module, unless
// one of LLVM's module-wide decisions reaches it. The rules in the .cc file each name such a
// decision. They err on the side of keeping functions together.
#pragma once

#include <cstdint>
#include <vector>

#include "worker/codegen/loaded_module.h"

namespace lanewise {

struct FunctionNode {
  llvm::Function* function = nullptr;
  // The definitions that it refers to, directly or through variables and aliases, in module order.
  std::vector<uint32_t> callees;
  // The variables that it refers to in the same way, in module order.
  std::vector<const llvm::GlobalVariable*> variables;
  // The declarations that it calls, other than intrinsics that LLVM knows.
  std::vector<const llvm::Function*> undefined_callees;
  bool calls_indirectly = false;

  bool reached = false;  // From an entry point; every function is, in a module that has none.
  bool uses_dynamic_lds = false;  // It or something that it may call.
  bool needs_whole_module = false;

  // What its callers decide about a function. Codegen passes over a local function that is not
  // live, and lets one that is never tail-called clobber the callee-saved registers.
  bool live = false;
  bool tail_called = false;
};

// One node for each of `LoadedModule::functions`.
std::vector<FunctionNode> BuildModuleGraph(const LoadedModule& loaded);

// Whether a declaration is named like an intrinsic that this LLVM does not have.
bool IsUnknownIntrinsic(const llvm::Function& function);

}  // namespace lanewise
