#include "worker/codegen/unit.h"

#include "llvm/IR/IRBuilder.h"

namespace lanewise {
namespace {

// Stands in for the deleted callers of a local function, so that it is compiled as it would be
// with them. Codegen emits nothing for the stand-in, because it is available externally.
void AddStandInCaller(const FunctionNode& node) {
  llvm::Function& callee = *node.function;
  llvm::Function* caller =
      llvm::Function::Create(callee.getFunctionType(), llvm::Function::AvailableExternallyLinkage,
                             "lanewise.caller", callee.getParent());
  caller->addFnAttrs(llvm::AttrBuilder(callee.getContext(), callee.getAttributes().getFnAttrs()));
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(callee.getContext(), "", caller));
  const llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(caller->args()));
  llvm::CallInst* call = builder.CreateCall(&callee, arguments);
  call->setCallingConv(callee.getCallingConv());
  call->setTailCall(node.tail_called);
  builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
}

}  // namespace

void ReduceToUnit(std::span<const FunctionNode> graph, std::span<const uint32_t> kept) {
  if (kept.size() == graph.size()) return;
  std::vector<bool> is_kept(graph.size());
  for (uint32_t index : kept) is_kept[index] = true;

  std::vector<bool> loses_caller(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    if (is_kept[i]) continue;
    for (uint32_t callee : graph[i].callees) loses_caller[callee] = true;
    graph[i].function->deleteBody();
    graph[i].function->setComdat(nullptr);
  }
  for (uint32_t index : kept) {
    const FunctionNode& node = graph[index];
    if (loses_caller[index] && node.live && node.function->hasLocalLinkage())
      AddStandInCaller(node);
  }

  // A module with aliases is only cut to leave out a function that failed.
  llvm::Module& module = *graph.front().function->getParent();
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    if (const llvm::GlobalObject* target = alias.getAliaseeObject();
        target != nullptr && target->isDeclaration()) {
      alias.replaceAllUsesWith(alias.getAliasee());
      alias.eraseFromParent();
    }
  }
}

}  // namespace lanewise
