#include "worker/analysis/loads.h"

#include "absl/strings/str_format.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Target/TargetMachine.h"
#include "proto/text.h"
#include "worker/analysis/entry_point.h"
#include "worker/analysis/ir_text.h"
#include "worker/analysis/opcodes.h"

namespace lanewise {
namespace {

namespace as = llvm::AMDGPUAS;

constexpr uint64_t kDwordBytes = 4;

// Finds the machine instructions that stand for a load in IR.
class MachineLoads {
 public:
  explicit MachineLoads(const llvm::MachineFunction& function) {
    for (const llvm::MachineBasicBlock& block : function) {
      for (const llvm::MachineInstr& instruction : block.instrs()) {
        if (!instruction.mayLoad() || instruction.mayStore()) continue;
        for (const llvm::MachineMemOperand* access : instruction.memoperands()) {
          if (access->getPseudoValue() == nullptr) Add(instruction, *access);
        }
      }
    }
  }

  const llvm::MachineInstr* Find(const llvm::LoadInst& load) const {
    for (const Key& key : Keys(load.getPointerOperand(), load.getParent(), !load.isSimple(),
                               IsKnownUnclobbered(load))) {
      if (const llvm::MachineInstr* found = instructions_.lookup(key)) return found;
    }
    return instructions_.lookup(KeyWithoutAddress(load.getParent(), load.getPointerAddressSpace()));
  }

 private:
  static constexpr auto kNoClobber = llvm::MachineMemOperand::MOTargetFlag1;
  using Key = std::tuple<const llvm::Value*, const llvm::BasicBlock*, unsigned>;

  // Several loads may share an address. The keys go from the most exact to the least, since a load
  // can gain flags, or end up in a new block, on its way.
  static std::array<Key, 3> Keys(const llvm::Value* address, const llvm::BasicBlock* block,
                                 bool is_ordered, bool is_unclobbered) {
    const unsigned order = is_ordered ? 1 : 0;
    return {Key{address, block, order | (is_unclobbered ? 2 : 4)}, Key{address, block, order},
            Key{address, nullptr, order | 8}};
  }

  // A load that is narrowed to an element with a variable index loses its address.
  static Key KeyWithoutAddress(const llvm::BasicBlock* block, unsigned address_space) {
    return {nullptr, block, address_space};
  }

  void Add(const llvm::MachineInstr& instruction, const llvm::MachineMemOperand& access) {
    auto add = [&](const Key& key) {
      // A load that was split is scalar only if all its parts are.
      const llvm::MachineInstr*& found = instructions_[key];
      if (found == nullptr || ClassOf(instruction) != OpcodeClass::kScalarLoad)
        found = &instruction;
    };
    const llvm::BasicBlock* block = instruction.getParent()->getBasicBlock();
    if (access.getValue() == nullptr) return add(KeyWithoutAddress(block, access.getAddrSpace()));
    llvm::for_each(Keys(access.getValue(), block, access.isVolatile() || access.isAtomic(),
                        access.isInvariant() || (access.getFlags() & kNoClobber)),
                   add);
  }

  llvm::DenseMap<Key, const llvm::MachineInstr*> instructions_;
};

// Whether a vector instruction computes the address, and does not merely copy it from SGPRs.
bool HasAddressInVgprs(const llvm::MachineInstr& load) {
  llvm::SmallVector<const llvm::MachineInstr*> stack = {&load};
  while (!stack.empty()) {
    for (const llvm::MachineOperand& use : stack.pop_back_val()->all_uses()) {
      const llvm::MachineInstr* definition = DefinitionOf(use);
      if (definition == nullptr || !IsVectorRegister(use)) continue;
      if (!definition->isCopy() && !definition->isRegSequence() && !definition->isImplicitDef() &&
          !definition->isMoveImmediate()) {
        return true;
      }
      stack.push_back(definition);
    }
  }
  return false;
}

std::string DescribeAddressSpace(unsigned space) {
  switch (space) {
    case as::FLAT_ADDRESS:
      return "the flat address space";
    case as::LOCAL_ADDRESS:
      return "LDS";
    case as::BUFFER_FAT_POINTER:
      return "through a buffer pointer";
    case as::PRIVATE_ADDRESS:
      return "private memory";
    default:
      return absl::StrFormat("address space %d", space);
  }
}

void SetReason(v1::Load::Reason reason, std::string explanation, v1::Load& load) {
  load.set_outcome(v1::Load::OUTCOME_VECTOR);
  load.set_reason(reason);
  load.set_explanation(std::move(explanation));
}

void BlameAddressSpace(unsigned space, v1::Load& load) {
  SetReason(v1::Load::REASON_ADDRESS_SPACE,
            "scalar loads cannot read " + DescribeAddressSpace(space), load);
}

// An address by the name that the input has for it, or else for the object that it points into.
std::string DescribeAddress(const IrSnapshot& selected, const llvm::Value* address) {
  for (const llvm::Value* value : {address, llvm::getUnderlyingObject(address)}) {
    if (llvm::isa<llvm::GlobalValue>(value) && value->hasName()) return PrintName(*value);
    const NodeId id = selected.Find(value);
    if (id != kNone && selected.Origin(id) != kNone) return selected.Refer(id).name();
  }
  return "memory";
}

v1::Reference ReferToWriter(const IrSnapshot& selected, const llvm::Instruction& writer) {
  v1::Reference reference = selected.Refer(selected.Find(&writer));
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&writer)) {
    reference.set_description("the call to " + DescribeCallee(*call));
  } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&writer)) {
    reference.set_description("the store to " +
                              DescribeAddress(selected, store->getPointerOperand()));
  } else {
    reference.set_description(
        absl::StrFormat("the %s%s of %s", llvm::isa<llvm::LoadInst>(writer) ? "ordered " : "",
                        writer.getOpcodeName(), DescribeAddress(selected, writer.getOperand(0))));
  }
  return reference;
}

class LoadExplainer {
 public:
  LoadExplainer(const IrSnapshot& selected, const Clobbers& clobbers, const llvm::LoadInst& load,
                const llvm::MachineInstr& instruction, v1::Load& result)
      : selected_(selected),
        clobbers_(clobbers),
        load_(load),
        instruction_(instruction),
        result_(result) {}

  void Explain() {
    if (BlameAddress() || BlameAccess() || BlameWriters() || BlameSelector()) return;
    Blame(v1::Load::REASON_UNKNOWN, "of something that Lanewise cannot tell");
  }

 private:
  bool Blame(v1::Load::Reason reason, std::string explanation) {
    SetReason(reason, std::move(explanation), result_);
    return true;
  }
  bool IsGlobal() const { return load_.getPointerAddressSpace() == as::GLOBAL_ADDRESS; }
  uint64_t Size() const { return load_.getDataLayout().getTypeStoreSize(load_.getType()); }

  bool BlameAddress() {
    const NodeId cause = selected_.CauseOfUse(load_.getOperandUse(0)).Next();
    if (cause != kNone) {
      *result_.mutable_source() = selected_.ReferToRoot(cause);
      return Blame(v1::Load::REASON_DIVERGENT_ADDRESS,
                   "its address is divergent: it depends on " + DescribeSource(result_.source()));
    }
    const unsigned space = load_.getPointerAddressSpace();
    if (!IsGlobal() && space != as::CONSTANT_ADDRESS && space != as::CONSTANT_ADDRESS_32BIT) {
      BlameAddressSpace(space, result_);
      return true;
    }
    return selected_.graph()[selected_.Find(&load_)].compiler_divergent &&
           Blame(v1::Load::REASON_MISSED_UNIFORM, "LLVM does not see that its address is uniform");
  }

  bool BlameAccess() {
    if (load_.isAtomic()) return Blame(v1::Load::REASON_ATOMIC, "it is atomic");
    if (load_.isVolatile() && IsGlobal()) return Blame(v1::Load::REASON_VOLATILE, "it is volatile");
    const uint64_t needed = std::min(llvm::PowerOf2Ceil(Size()), kDwordBytes);
    return load_.getAlign().value() < needed &&
           Blame(v1::Load::REASON_ALIGNMENT,
                 absl::StrFormat("its alignment is %d, and a scalar load of %d bytes needs %d",
                                 load_.getAlign().value(), Size(), needed));
  }

  bool BlameWriters() {
    if (!IsGlobal() || IsKnownUnclobbered(load_)) return false;
    if (!IsEntryPoint(*load_.getFunction())) {
      return Blame(v1::Load::REASON_NOT_ENTRY_FUNCTION,
                   "this is not an entry function, so a caller may have written to its address");
    }
    const llvm::Instruction* writer = clobbers_.Of(load_);
    if (writer == nullptr) return false;
    *result_.mutable_clobber() = ReferToWriter(selected_, *writer);
    return Blame(v1::Load::REASON_CLOBBERED, result_.clobber().description() + " may clobber it");
  }

  bool BlameSelector() {
    // Before gfx12 a scalar load reads whole dwords.
    const bool has_small_loads = instruction_.getMF()->getSubtarget().checkFeatures("+gfx12-insts");
    if (Size() % kDwordBytes != 0 && (!has_small_loads || Size() > 2)) {
      return Blame(v1::Load::REASON_SIZE,
                   absl::StrFormat("this GPU has no scalar load of %s, and LLVM did not widen it",
                                   Count(Size(), "byte")));
    }
    if (HasAddressInVgprs(instruction_)) {
      return Blame(v1::Load::REASON_ADDRESS_IN_VGPRS,
                   "the instruction selector computes its address in VGPRs");
    }
    return (load_.getFunction()->hasOptNone() ||
            instruction_.getMF()->getTarget().getOptLevel() == llvm::CodeGenOptLevel::None) &&
           Blame(v1::Load::REASON_UNOPTIMIZED, "the function is compiled without optimisation");
  }

  const IrSnapshot& selected_;
  const Clobbers& clobbers_;
  const llvm::LoadInst& load_;
  const llvm::MachineInstr& instruction_;
  v1::Load& result_;
};

// The load that has taken the place of one of the input, given what replaced its result.
const llvm::LoadInst* LoadBehind(const llvm::Value* value, const IrSnapshot& selected) {
  if (selected.Find(value) == kNone) return nullptr;
  // A load that was redundant on some paths becomes a phi, with a new load on the others.
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
    for (const llvm::Value* incoming : phi->incoming_values()) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(incoming);
      if (load != nullptr && selected.Origin(selected.Find(load)) == kNone) return load;
    }
  }
  // One that was merged or widened becomes a part of the new one.
  while (llvm::isa<llvm::ExtractElementInst, llvm::ShuffleVectorInst, llvm::CastInst,
                   llvm::LShrOperator>(value)) {
    value = llvm::cast<llvm::User>(value)->getOperand(0);
  }
  return llvm::dyn_cast<llvm::LoadInst>(value);
}

bool LoadsKernelArgument(const llvm::Value& load) {
  const llvm::Value* address = llvm::cast<llvm::LoadInst>(load).getPointerOperand();
  return IntrinsicName(*llvm::getUnderlyingObject(address)) == "llvm.amdgcn.kernarg.segment.ptr";
}

void ReportNotScalar(const v1::Load& load, uint32_t loop_depth, Findings& findings) {
  v1::Finding& finding =
      findings.Add(Rule::kUniformLoadNotScalar, load.value(), loop_depth,
                   absl::StrFormat("%s is uniform, but not a scalar load, because %s",
                                   load.value().name(), load.explanation()));
  finding.set_load_reason(load.reason());
  if (load.has_clobber()) *finding.mutable_related() = load.clobber();
}

}  // namespace

Loads::Loads(const IrSnapshot& input, const IrSnapshot& selected, const MachineSnapshot& machine,
             const Clobbers& clobbers)
    : input_(input), selected_(selected) {
  const MachineLoads machine_loads(machine.function());
  for (NodeId id = 0; id < selected.graph().size(); ++id) {
    const auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(selected.ValueOf(id));
    if (load == nullptr || !selected.graph()[id].is_load) continue;
    v1::Load& result = loads_[id];
    *result.mutable_value() = selected.Refer(id);
    const llvm::MachineInstr* instruction = machine_loads.Find(*load);
    if (instruction == nullptr) {
      result.set_outcome(v1::Load::OUTCOME_REMOVED);
    } else if (ClassOf(*instruction) == OpcodeClass::kScalarLoad) {
      result.set_outcome(v1::Load::OUTCOME_SCALAR);
    } else {
      LoadExplainer(selected, clobbers, *load, *instruction, result).Explain();
    }
  }
  TraceInputLoads();
}

void Loads::TraceInputLoads() {
  for (NodeId origin = 0; origin < input_.graph().size(); ++origin) {
    if (!input_.graph()[origin].is_load) continue;
    NodeId id = selected_.Find(LoadBehind(input_.ValueOf(origin), selected_));
    auto* found = loads_.find(id == kNone ? selected_.graph().size() : id);
    origins_.emplace_back(origin, found == loads_.end() ? kNone : id);
    if (found != loads_.end() && found->second.value().stage() != v1::STAGE_INPUT) {
      *found->second.mutable_value() = input_.Refer(origin);
    }
  }
}

const v1::Load* Loads::Find(NodeId id) const {
  const auto* found = loads_.find(id);
  return found == loads_.end() ? nullptr : &found->second;
}

void Loads::Report(v1::FunctionResult& result, Findings& findings) const {
  llvm::DenseSet<NodeId> listed;
  for (auto [origin, id] : origins_) {
    v1::Load& load = *result.add_loads();
    if (id != kNone) {
      load = *Find(id);
      listed.insert(id);
    } else if (input_.graph()[origin].is_buffer_load) {
      BlameAddressSpace(as::BUFFER_FAT_POINTER, load);
    } else {
      load.set_outcome(v1::Load::OUTCOME_REMOVED);
    }
    *load.mutable_value() = input_.Refer(origin);
  }

  uint32_t scalar = 0;
  uint32_t vector = 0;
  for (const auto& [id, load] : loads_) {
    const bool is_vector = load.outcome() == v1::Load::OUTCOME_VECTOR;
    if (!listed.contains(id)) {
      if (!is_vector && LoadsKernelArgument(*selected_.ValueOf(id))) continue;
      *result.add_loads() = load;
    }
    scalar += load.outcome() == v1::Load::OUTCOME_SCALAR;
    vector += is_vector;
    if (is_vector && !selected_.divergence().IsDivergent(id)) {
      ReportNotScalar(load, selected_.LoopDepth(id), findings);
    }
  }
  v1::Metrics& metrics = *result.mutable_metrics();
  metrics.set_scalar_loads(scalar);
  metrics.set_vector_loads(vector);
  metrics.set_uniform_loads_not_scalar(findings.Count(Rule::kUniformLoadNotScalar));
}

}  // namespace lanewise
