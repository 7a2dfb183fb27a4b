#include "worker/codegen/module_graph.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "proto/graph.h"
#include "worker/codegen/llvm_setup.h"
#include "worker/codegen/local_calls.h"
#include "worker/codegen/process_state.h"
#include "worker/codegen/readiness.h"
#include "worker/codegen/target.h"

namespace lanewise {
namespace {

bool IsLds(const llvm::GlobalVariable& variable) {
  return variable.getAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS;
}

bool HasDynamicLds(const FunctionNode& node) {
  auto is_unsized = [](const llvm::GlobalVariable* variable) {
    return IsLds(*variable) && variable->getValueType()->isSized() &&
           variable->getDataLayout().getTypeAllocSize(variable->getValueType()).isZero();
  };
  auto is_lds_pointer = [](const llvm::Argument& argument) {
    return argument.getType()->isPointerTy() &&
           argument.getType()->getPointerAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS;
  };
  return llvm::any_of(node.variables, is_unsized) ||
         (IsKernel(*node.function) && llvm::any_of(node.function->args(), is_lds_pointer));
}

bool HoldsBarrier(const llvm::Type* type) {
  return type->isTargetExtTy() || llvm::any_of(type->subtypes(), HoldsBarrier);
}

// LDS, GDS and named barriers get their addresses across the module, except for plain LDS in a
// kernel, which has its own. A function that nothing uses gets none at all.
bool SharesLds(const FunctionNode& node) {
  const llvm::Function& function = *node.function;
  const bool is_kernel = function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
  return llvm::any_of(node.variables, [&](const llvm::GlobalVariable* variable) {
    if (variable->getAddressSpace() == llvm::AMDGPUAS::REGION_ADDRESS) return true;
    if (!IsLds(*variable)) return false;
    return !function.use_empty() || (!is_kernel && IsEntryPoint(function)) ||
           HoldsBarrier(variable->getValueType()) || variable->isAbsoluteSymbolRef() ||
           llvm::any_of(variable->users(),
                        llvm::IsaPred<llvm::GlobalValue, llvm::ConstantAggregate>);
  });
}

bool CallsItsOperand(const llvm::Function& intrinsic) {
  return intrinsic.getName().starts_with("llvm.amdgcn.cs.chain") ||
         intrinsic.getName().starts_with("llvm.amdgcn.call.whole.wave");
}

class GraphBuilder {
 public:
  explicit GraphBuilder(const LoadedModule& loaded) : loaded_(loaded) {
    for (llvm::Function* function : loaded.functions) {
      places_[function] = nodes_.size();
      nodes_.push_back({.function = function});
    }
    for (const llvm::GlobalVariable& variable : loaded.module->globals()) {
      places_[&variable] = places_.size();
    }
    calls_.resize(nodes_.size());
  }

  std::vector<FunctionNode> Build() && {
    for (uint32_t i = 0; i < nodes_.size(); ++i) Scan(i);
    Graph callees;
    for (const FunctionNode& node : nodes_) callees.push_back(node.callees);
    MarkWholeModule(callees);
    Mark(calls_, &FunctionNode::live, [](const FunctionNode& node) {
      return !node.function->hasLocalLinkage() || node.function->hasAddressTaken();
    });

    // An indirect call may go to any function whose address is taken. One more node stands between
    // them, so that the edges stay few.
    callees.emplace_back();
    for (uint32_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].calls_indirectly) callees[i].push_back(nodes_.size());
      if (nodes_[i].function->hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true)) {
        callees.back().push_back(i);
      }
    }
    auto is_entry = [](const FunctionNode& node) { return IsEntryPoint(*node.function); };
    const bool has_entry = llvm::any_of(nodes_, is_entry);
    Mark(callees, &FunctionNode::reached, [&](auto& node) { return !has_entry || is_entry(node); });
    Mark(Reversed(callees), &FunctionNode::uses_dynamic_lds, HasDynamicLds);
    return std::move(nodes_);
  }

 private:
  // Sets `flag` on the nodes that `is_root` accepts and all that they reach in `graph`.
  void Mark(const Graph& graph, bool FunctionNode::* flag,
            llvm::function_ref<bool(const FunctionNode&)> is_root) {
    std::vector<uint32_t> roots;
    for (uint32_t i = 0; i < nodes_.size(); ++i) {
      if (is_root(nodes_[i])) roots.push_back(i);
    }
    for (uint32_t i : Reachable(graph, roots)) {
      if (i < nodes_.size()) nodes_[i].*flag = true;
    }
  }

  void Scan(uint32_t index) {
    FunctionNode& node = nodes_[index];
    llvm::SmallPtrSet<const llvm::Constant*, 32> seen;
    llvm::SmallVector<const llvm::Constant*> pending;
    auto visit_operands = [&](const llvm::User& user) {
      for (const llvm::Value* operand : user.operand_values()) {
        const auto* constant = llvm::dyn_cast_if_present<llvm::Constant>(operand);
        if (constant != nullptr && !llvm::isa<llvm::ConstantData>(constant) &&
            seen.insert(constant).second) {
          pending.push_back(constant);
        }
      }
    };
    // Codegen adds a call to the function that these name.
    node.needs_whole_module |= node.function->hasFnAttribute("instrument-function-entry-inlined") ||
                               node.function->hasFnAttribute("instrument-function-exit-inlined");
    visit_operands(*node.function);
    for (const llvm::Instruction& instruction : llvm::instructions(*node.function)) {
      visit_operands(instruction);
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) ScanCall(index, *call);
    }
    // Without the call, its callee might be dead, or never tail-called.
    shares_state_ |= MayDropCall(std::exchange(local_calls_, {}), *loaded_.machine);
    while (!pending.empty()) {
      const llvm::Constant* constant = pending.pop_back_val();
      // Unnamed symbols and the labels of blocks are numbered across the module.
      if ((llvm::isa<llvm::GlobalValue>(constant) && !constant->hasName()) ||
          llvm::isa<llvm::BlockAddress>(constant)) {
        node.needs_whole_module = true;
      }
      if (const auto* callee = llvm::dyn_cast<llvm::Function>(constant)) {
        if (!callee->isDeclaration()) node.callees.push_back(places_.lookup(callee));
        continue;
      }
      if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(constant)) {
        node.variables.push_back(variable);
      }
      visit_operands(*constant);
    }
    llvm::sort(node.callees);
    llvm::sort(node.variables, [&](auto* a, auto* b) { return places_[a] < places_[b]; });
  }

  void ScanCall(uint32_t index, const llvm::CallBase& call) {
    FunctionNode& node = nodes_[index];
    if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
      // "${:uid}" counts across the module.
      node.needs_whole_module |= llvm::StringRef(assembly->getAsmString()).contains("${:");
      return;
    }
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr || CallsItsOperand(*callee)) {
      node.calls_indirectly = true;
    } else if (!callee->isDeclaration()) {
      const uint32_t place = places_.lookup(callee);
      calls_[index].push_back(place);
      nodes_[place].tail_called |= llvm::isa<llvm::CallInst>(call) && call.isTailCall();
      // Inlining the call would change what its callers decide about the callee.
      shares_state_ |= call.hasFnAttr(llvm::Attribute::AlwaysInline) || callee->isVarArg() ||
                       IsEntryPoint(*callee);
      if (callee->hasLocalLinkage()) local_calls_.push_back(&call);
    } else if (callee->getIntrinsicID() != llvm::Intrinsic::not_intrinsic) {
      node.needs_whole_module |= SchedulesWithStatics(call);
    } else if (!llvm::is_contained(node.undefined_callees, callee)) {
      node.undefined_callees.push_back(callee);
    }
  }

  // Whether something ties all the module's functions together.
  bool SharesState() const {
    const llvm::Module& module = *loaded_.module;
    if (shares_state_ || loaded_.machine_functions != nullptr || !module.alias_empty() ||
        !module.ifunc_empty() || !module.getModuleInlineAsm().empty() ||
        module.getNamedGlobal("llvm.global_ctors") != nullptr ||
        module.getNamedGlobal("llvm.global_dtors") != nullptr ||
        !llvm::all_of(loaded_.options.llc_options(), ActsPerFunction)) {
      return true;
    }
    for (const FunctionNode& node : nodes_) {
      const llvm::Function& function = *node.function;
      if (SharesLds(node) || function.hasFnAttribute(llvm::Attribute::SanitizeAddress) ||
          function.hasAvailableExternallyLinkage() || !function.hasName() ||
          LooksUnoptimized(function)) {
        return true;
      }
      // Only `as_llc` lets in functions for different GPUs. The first one sets the module's XNACK.
      for (const char* name : {"target-cpu", "target-features"}) {
        if (loaded_.options.as_llc() &&
            function.getFnAttribute(name) != nodes_.front().function->getFnAttribute(name)) {
          return true;
        }
      }
      // LLVM copies these into the TargetMachine, where they linger for the next function.
      for (const char* name : {"approx-func-fp-math", "no-infs-fp-math", "no-nans-fp-math",
                               "no-signed-zeros-fp-math", "unsafe-fp-math"}) {
        if (function.getFnAttribute(name).getValueAsString() !=
            nodes_.front().function->getFnAttribute(name).getValueAsString()) {
          return true;
        }
      }
    }
    return false;
  }

  void MarkWholeModule(const Graph& callees) {
    // What is left over from a callees-first order recurses, or calls something that does.
    std::vector<bool> recurses(nodes_.size(), true);
    for (uint32_t i : CalleesFirst(callees)) recurses[i] = false;
    const bool all = SharesState();
    // A call to unknown code, or around a cycle, is charged the most registers that any function
    // in the module uses. printf is such a call, and its ids also count across the module.
    Mark(Reversed(callees), &FunctionNode::needs_whole_module, [&](const FunctionNode& node) {
      return all || node.needs_whole_module || node.calls_indirectly ||
             !node.undefined_callees.empty() || node.function->hasAddressTaken() ||
             recurses[&node - nodes_.data()];
    });
  }

  const LoadedModule& loaded_;
  std::vector<FunctionNode> nodes_;
  Graph calls_;  // Direct calls only.
  llvm::DenseMap<const llvm::GlobalValue*, uint32_t> places_;
  std::vector<const llvm::CallBase*> local_calls_;  // Of the function that is being scanned.
  bool shares_state_ = false;
};

}  // namespace

std::vector<FunctionNode> BuildModuleGraph(const LoadedModule& loaded) {
  return GraphBuilder(loaded).Build();
}

bool IsUnknownIntrinsic(const llvm::Function& function) {
  return function.getName().starts_with("llvm.") &&
         function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic;
}

}  // namespace lanewise
