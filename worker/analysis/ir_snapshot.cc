#include "worker/analysis/ir_snapshot.h"

#include "llvm/ADT/GenericUniformityImpl.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Target/TargetMachine.h"
#include "worker/analysis/ir_text.h"
#include "worker/analysis/isa_links.h"
#include "worker/analysis/llvm_compat.h"

namespace lanewise {
namespace {

bool IsBranch(const llvm::Instruction& instruction) {
  return instruction.isTerminator() && instruction.getNumSuccessors() > 1;
}

bool IsAsm(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  return call != nullptr && call->isInlineAsm();
}

bool IsBufferLoad(const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  return load != nullptr &&
         (load->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_FAT_POINTER ||
          load->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_STRIDED_POINTER);
}

bool IsPure(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    return !IntrinsicName(*call).empty() && call->doesNotAccessMemory() && !call->isConvergent() &&
           call->hasFnAttr(llvm::Attribute::Speculatable);
  }
  return !llvm::isa<llvm::PHINode, llvm::AllocaInst, llvm::FreezeInst>(instruction) &&
         !instruction.mayReadOrWriteMemory() && !instruction.isEHPad();
}

Trait SourceTrait(const llvm::Instruction& instruction) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return load->getPointerAddressSpace() == llvm::AMDGPUAS::PRIVATE_ADDRESS ? Trait::kPrivateLoad
                                                                             : Trait::kFlatLoad;
  }
  llvm::StringRef intrinsic = IntrinsicName(instruction);
  if (instruction.isAtomic() || intrinsic.contains(".atomic.")) return Trait::kAtomic;
  if (IsAsm(instruction)) return Trait::kVectorAsm;
  return llvm::isa<llvm::CallBase>(instruction) && intrinsic.empty() ? Trait::kCall
                                                                     : Trait::kPerLane;
}

Trait TraitOf(const llvm::Instruction& instruction, const llvm::TargetTransformInfo& target) {
  llvm::StringRef intrinsic = IntrinsicName(instruction);
  if (Trait trait = IntrinsicTrait(intrinsic); trait != Trait::kPlain) return trait;
  // The target passes over an intrinsic that it does not know, but that becomes a plain call.
  if (intrinsic.empty() && llvm::isa<llvm::IntrinsicInst>(instruction)) return Trait::kCall;
  TargetVerdict verdict = AskTarget(target, instruction);
  if (verdict == TargetVerdict::NeverUniform) return SourceTrait(instruction);
  // The shape of the workgroup can put a whole wave in one row.
  if (intrinsic.starts_with("llvm.amdgcn.workitem.id.")) return Trait::kWaveId;
  if (verdict == TargetVerdict::Default) return Trait::kPlain;
  if (const auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    return IsAsm(*member->getAggregateOperand()) ? Trait::kScalarAsm : Trait::kSavedMask;
  }
  return IsAsm(instruction) ? Trait::kScalarAsm : Trait::kWaveResult;
}

// The condition behind the saved mask that amdgcn.else or amdgcn.loop takes, or null.
const llvm::Value* ConditionBehind(const llvm::Value* mask) {
  constexpr int kMaxSteps = 8;
  for (int step = 0; step < kMaxSteps; ++step) {
    llvm::StringRef intrinsic = IntrinsicName(*mask);
    bool found = intrinsic == "llvm.amdgcn.if" || intrinsic == "llvm.amdgcn.if.break";
    if (!found && !llvm::isa<llvm::ExtractValueInst, llvm::PHINode>(mask)) break;
    const auto* user = llvm::cast<llvm::User>(mask);
    if (user->getNumOperands() == 0) break;
    mask = user->getOperand(0);
    if (found) return mask;
  }
  return nullptr;
}

class IrTranslator {
 public:
  IrTranslator(const IrAnalyses& analyses, const llvm::DenseMap<const llvm::Value*, NodeId>& ids,
               bool is_single_lane, Graph& graph)
      : analyses_(analyses), ids_(ids), is_single_lane_(is_single_lane), graph_(graph) {}

  void AddArgument(const llvm::Argument& argument) {
    bool in_vgpr = AskTarget(analyses_.target, argument) == TargetVerdict::NeverUniform;
    operands_.clear();
    AddValue(argument, {.kind = Node::kArgument,
                        .trait = in_vgpr ? Trait::kVectorArgument : Trait::kScalarArgument});
  }

  void AddInstruction(const llvm::Instruction& instruction, BlockId block) {
    CollectOperands(instruction);
    if (!instruction.getType()->isVoidTy()) AddResult(instruction, block);
    if (IsBranch(instruction)) {
      // An invoke or a callbr goes where its callee or its asm says.
      bool is_call = llvm::isa<llvm::CallBase>(instruction);
      Add({.kind = Node::kBranch,
           .trait = is_call ? TraitOf(instruction, analyses_.target) : Trait::kPlain,
           .compiler_divergent =
               analyses_.uniformity.hasDivergentTerminator(*instruction.getParent()),
           .block = block});
    } else if (instruction.getType()->isVoidTy()) {
      Add({.kind = Node::kEffect, .block = block});
    }
  }

 private:
  void AddResult(const llvm::Instruction& instruction, BlockId block) {
    Node node{.kind = llvm::isa<llvm::PHINode>(instruction) ? Node::kPhi : Node::kResult,
              .trait = TraitOf(instruction, analyses_.target),
              .is_pure = IsPure(instruction),
              .is_load = llvm::isa<llvm::LoadInst>(instruction),
              .is_buffer_load = IsBufferLoad(instruction),
              .block = block};
    if (node.trait == Trait::kExecControl) {
      if (const llvm::Value* condition = ConditionBehind(instruction.getOperand(0))) {
        AddOperand(condition);
      }
    } else if (node.trait == Trait::kScalarAsm && !IsAsm(instruction) &&
               llvm::cast<llvm::Instruction>(instruction.getOperand(0))->getParent() !=
                   instruction.getParent()) {
      // The asm may have run in a different iteration for each lane.
      node.trait = Trait::kPlain;
      operands_.front().is_shared = true;
    }
    AddValue(instruction, node);
  }

  void AddValue(const llvm::Value& value, Node node) {
    node.is_boolean = value.getType()->isIntegerTy(1);
    node.compiler_divergent = analyses_.uniformity.isDivergent(&value);
    Add(node);
  }

  void Add(Node node) {
    if (is_single_lane_) node.trait = Trait::kPlain;
    graph_.Add(node, operands_);
  }

  void CollectOperands(const llvm::Instruction& instruction) {
    operands_.clear();
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
    for (const llvm::Use& use : instruction.operands()) {
      if (phi != nullptr) {
        operands_.push_back({IncomingId(use.get()), ids_.lookup(phi->getIncomingBlock(use))});
      } else {
        AddOperand(use.get());
      }
    }
  }

  void AddOperand(const llvm::Value* value) {
    if (llvm::isa<llvm::Instruction, llvm::Argument>(value))
      operands_.push_back({ids_.lookup(value)});
  }

  NodeId IncomingId(const llvm::Value* value) {
    if (llvm::isa<llvm::UndefValue>(value)) return Operand::kUndefined;
    if (!llvm::isa<llvm::Constant>(value)) return ids_.lookup(value);
    return constants_.try_emplace(value, Operand::kFirstConstant + constants_.size()).first->second;
  }

  const IrAnalyses& analyses_;
  const llvm::DenseMap<const llvm::Value*, NodeId>& ids_;
  bool is_single_lane_;
  Graph& graph_;
  llvm::DenseMap<const llvm::Value*, NodeId> constants_;
  llvm::SmallVector<Operand> operands_;
};

}  // namespace

IrSnapshot::IrSnapshot(const llvm::Function& function, const llvm::TargetMachine& machine,
                       const Sites& sites, llvm::ModuleSlotTracker& slots)
    : Snapshot(v1::STAGE_INPUT), function_(function), slots_(&slots) {
  auto& unchanged = const_cast<llvm::Function&>(function);
  llvm::TargetTransformInfo target = machine.getTargetTransformInfo(function);
  llvm::DominatorTree dominators(unchanged);
  llvm::CycleInfo cycles;
  cycles.compute(unchanged);
  llvm::UniformityInfo uniformity(dominators, cycles, &target);
  if (target.hasBranchDivergence(&function)) uniformity.compute();
  Build({target, dominators, cycles, uniformity}, sites);
}

IrSnapshot::IrSnapshot(const llvm::Function& function, const IrAnalyses& analyses,
                       const Sites& sites, const IrSnapshot& input)
    : Snapshot(v1::STAGE_SELECTED), function_(function) {
  Build(analyses, sites);
  TraceTo(input);
}

void IrSnapshot::Build(const IrAnalyses& analyses, const Sites& sites) {
  is_single_lane_ = !analyses.target.hasBranchDivergence(&function_);
  NumberValues(sites);
  std::vector<const llvm::BasicBlock*> blocks;
  for (const llvm::BasicBlock& block : function_) blocks.push_back(&block);
  graph_ =
      Graph(NumberControlFlow(blocks, analyses.cycles, analyses.dominators,
                              [&](const llvm::BasicBlock* block) { return ids_.lookup(block); }));
  IrTranslator translator(analyses, ids_, is_single_lane_, graph_);
  for (const llvm::Argument& argument : function_.args()) translator.AddArgument(argument);
  for (BlockId block = 0; block < blocks.size(); ++block) {
    for (const llvm::Instruction& each : *blocks[block]) translator.AddInstruction(each, block);
  }
  Analyze();
}

// Gives out node numbers in the order in which IrTranslator adds the nodes, and names as LLVM's
// printer does.
void IrSnapshot::NumberValues(const Sites& sites) {
  const size_t size = function_.arg_size() + function_.getInstructionCount() + function_.size();
  ids_.reserve(size);
  values_.reserve(size);
  labels_.reserve(size);
  unsigned slot = 0;
  auto name = [&](const llvm::Value& value) {
    return value.hasName() ? PrintName(value) : "%" + std::to_string(slot++);
  };
  auto add = [&](const llvm::Value& value, std::string name, const llvm::DILocation* at) {
    ids_.try_emplace(&value, values_.size());
    values_.emplace_back(const_cast<llvm::Value*>(&value));
    labels_.push_back({std::move(name), sites.Find(at), LinkOf(at)});
  };
  for (const llvm::Argument& argument : function_.args()) add(argument, name(argument), nullptr);
  for (const llvm::BasicBlock& block : function_) {
    ids_[&block] = block_names_.size();
    block_names_.push_back(name(block));
    for (const llvm::Instruction& instruction : block) {
      const llvm::DILocation* at = instruction.getDebugLoc();
      if (!instruction.getType()->isVoidTy()) add(instruction, name(instruction), at);
      if (IsBranch(instruction)) {
        add(instruction, block_names_.back(), at);
      } else if (instruction.getType()->isVoidTy()) {
        add(instruction, "", at);
      }
    }
  }
}

void IrSnapshot::TraceTo(const IrSnapshot& input) {
  input_ = &input;
  for (NodeId origin = 0; origin < input.graph().size(); ++origin) {
    const llvm::Value* value = input.ValueOf(origin);
    NodeId id = Find(value);
    // A value that is still itself keeps its own name, though it may have replaced others.
    if (id == kNone || (Origin(id) != kNone && input.Find(value) != origin)) continue;
    labels_[id].origin = origin;
  }
}

NodeId IrSnapshot::Find(const llvm::Value* value) const {
  auto found = ids_.find(value);
  return found != ids_.end() && found->second < values_.size() && ValueOf(found->second) == value
             ? found->second
             : kNone;
}

bool IrSnapshot::IsUniform(const llvm::Value& value) const {
  if (llvm::isa<llvm::Constant>(value)) return true;
  NodeId id = Find(&value);
  return id != kNone && !divergence().IsDivergent(id);
}

Cause IrSnapshot::CauseOfUse(const llvm::Use& use) const {
  NodeId id = Find(use.get());
  if (id == kNone) return {};
  if (divergence().IsDivergent(id)) return {v1::Cause::KIND_OPERAND, id};
  return divergence().TemporalCause(Find(use.getUser()), {id});
}

std::string IrSnapshot::Operation(NodeId id) const {
  if (const auto* call = llvm::dyn_cast_or_null<llvm::CallBase>(ValueOf(id))) {
    return DescribeCallee(*call);
  }
  const auto* instruction = llvm::dyn_cast_or_null<llvm::Instruction>(ValueOf(id));
  return instruction != nullptr ? instruction->getOpcodeName() : "";
}

std::vector<std::string> IrSnapshot::Texts() const {
  llvm::ModuleSlotTracker own_slots(function_.getParent(), /*ShouldInitializeAllMetadata=*/false);
  std::vector<std::string> printed = PrintValues(function_, slots_ ? *slots_ : own_slots);
  if (printed.size() == graph_.size()) return printed;
  // A terminator that has a result is two nodes.
  std::vector<std::string> texts;
  for (NodeId id = 0, next = 0; id < graph_.size(); ++id) {
    texts.push_back(id > 0 && ValueOf(id) == ValueOf(id - 1) ? texts.back() : printed[next++]);
  }
  return texts;
}

llvm::StringRef IntrinsicName(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  llvm::Intrinsic::ID id =
      call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
  return id == llvm::Intrinsic::not_intrinsic ? "" : llvm::Intrinsic::getBaseName(id);
}

std::string DescribeCallee(const llvm::CallBase& call) {
  if (llvm::StringRef intrinsic = IntrinsicName(call); !intrinsic.empty()) return intrinsic.str();
  if (call.isInlineAsm()) return "inline asm";
  const auto* callee = llvm::dyn_cast<llvm::GlobalValue>(call.getCalledOperand());
  if (callee == nullptr) return "a function pointer";
  return callee->hasName() ? PrintName(*callee) : "an unnamed function";
}

}  // namespace lanewise
