#include "worker/codegen/readiness.h"

#include "absl/strings/str_format.h"
#include "llvm/IR/IntrinsicInst.h"
#include "proto/notes.h"
#include "worker/codegen/module_graph.h"

namespace lanewise {
namespace {

// Whether `pointer` is only loaded from and stored to, and counts the loads. Clang reaches each
// variable through a cast to the flat address space.
bool IsOnlyAccessed(const llvm::Value& pointer, int& loads) {
  return llvm::all_of(pointer.users(), [&](const llvm::User* user) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(user)) {
      ++loads;
      return load->isSimple();
    }
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) {
      return store->isSimple() && store->getValueOperand() != &pointer;
    }
    if (llvm::isa<llvm::AddrSpaceCastInst>(user)) return IsOnlyAccessed(*user, loads);
    return llvm::isa<llvm::LifetimeIntrinsic>(user);
  });
}

}  // namespace

bool LooksUnoptimized(const llvm::Function& function) {
  return function.hasOptNone() ||
         llvm::any_of(function.getEntryBlock(), [](const llvm::Instruction& instruction) {
           const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
           int loads = 0;
           return variable != nullptr && variable->isStaticAlloca() &&
                  IsOnlyAccessed(*variable, loads) && loads > 0;
         });
}

void NoteUnfinishedIr(std::span<const FunctionNode> graph, v1::ModuleResult& result) {
  const llvm::Function* unoptimized = nullptr;
  const llvm::Function* undefined = nullptr;
  for (const FunctionNode& node : graph) {
    if (!node.reached) continue;
    if (unoptimized == nullptr && LooksUnoptimized(*node.function)) unoptimized = node.function;
    for (const llvm::Function* callee : node.undefined_callees) {
      // The back end lowers printf itself, to a call that the runtime's library supplies.
      bool is_printf = callee->getName() == "printf" || callee->getName() == "__printf_alloc";
      if (undefined == nullptr && !is_printf && !IsUnknownIntrinsic(*callee)) undefined = callee;
    }
  }
  if (unoptimized != nullptr) {
    *result.add_notes() = MakeNote(
        v1::Note::KIND_UNOPTIMIZED,
        absl::StrFormat("the IR is not optimised (@%s %s): make it with `clang -O3 -c -emit-llvm` "
                        "(HIP: add --offload-device-only), not with -O0 or -save-temps",
                        unoptimized->getName().str(),
                        unoptimized->hasOptNone() ? "is optnone" : "keeps variables in memory"));
  }
  if (undefined != nullptr) {
    *result.add_notes() = MakeNote(
        v1::Note::KIND_UNLINKED,
        absl::StrFormat("the IR is not linked (@%s is called but not defined): compile without "
                        "-nogpulib, or for -fgpu-rdc link with `-Xoffload-linker --save-temps` "
                        "and use *.precodegen.bc",
                        undefined->getName().str()));
  }
}

}  // namespace lanewise
