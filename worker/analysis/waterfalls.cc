#include "worker/analysis/waterfalls.h"

#include "absl/strings/str_format.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "worker/analysis/opcodes.h"

namespace lanewise {
namespace {

enum class Purpose : uint8_t { kMemory, kCall, kIndex };

struct Waterfall {
  const llvm::MachineBasicBlock* header;
  NodeId operand = kNone;  // The VGPR that it reads lane by lane; a divergent one if there is any.
  Purpose purpose = Purpose::kIndex;
  const llvm::Value* address = nullptr;  // From the memory operand of the instruction in it.
  const llvm::DILocation* location = nullptr;
};

std::optional<Waterfall> WaterfallEndingAt(const llvm::MachineInstr& branch,
                                           const MachineSnapshot& machine) {
  // SelectionDAG closes its loop around a register index with a plain branch.
  const OpcodeClass kind = ClassOf(branch);
  if (kind != OpcodeClass::kWaterfallBranch && kind != OpcodeClass::kBranchIfAnyLane) return {};
  Waterfall loop{.header = branch.getOperand(0).getMBB(), .location = branch.getDebugLoc()};
  bool narrows_exec = false;
  for (const llvm::MachineInstr& instruction : *loop.header) {
    narrows_exec |= ClassOf(instruction) == OpcodeClass::kSavesMask && !instruction.isTerminator();
    if (ClassOf(instruction) != OpcodeClass::kReadLane || !instruction.getOperand(1).isReg())
      continue;
    const NodeId id = machine.Find(instruction.getOperand(1).getReg());
    if (id != kNone && (loop.operand == kNone || !machine.divergence().IsDivergent(loop.operand))) {
      loop.operand = id;
    }
  }
  if (kind == OpcodeClass::kBranchIfAnyLane && (!narrows_exec || loop.operand == kNone)) return {};
  for (const llvm::MachineInstr& instruction : *branch.getParent()) {
    if (instruction.isCall()) {
      loop.purpose = Purpose::kCall;
      break;
    }
    if (instruction.mayLoadOrStore() || OpcodeName(instruction).starts_with("IMAGE_")) {
      loop.purpose = Purpose::kMemory;
    }
    if (!instruction.memoperands_empty()) loop.address = instruction.memoperands()[0]->getValue();
  }
  return loop;
}

bool IsDescriptor(const llvm::Type& type) {
  if (type.isPointerTy()) return type.getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_RESOURCE;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(&type);
  return vector != nullptr && vector->getElementType()->isIntegerTy(32) &&
         (vector->getNumElements() == 4 || vector->getNumElements() == 8);
}

// The operands of `instruction` that a waterfall loop with this purpose would be for.
llvm::SmallVector<const llvm::Use*, 2> ScalarOperands(const llvm::Instruction& instruction,
                                                      Purpose purpose) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (purpose == Purpose::kIndex) {
    if (!llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) return {};
    return {std::prev(instruction.op_end())};
  }
  if (call == nullptr || call->isInlineAsm()) return {};
  llvm::StringRef name = IntrinsicName(*call);
  if (purpose == Purpose::kCall) {
    if (!name.empty()) return {};
    return {&call->getCalledOperandUse()};
  }
  const bool is_buffer = name.contains("buffer.") && !name.contains("make.buffer");
  if (!is_buffer && !name.contains(".image.")) return {};
  // Data to be written comes first, and may have the type of a descriptor.
  const bool writes =
      name.contains(".store") || (name.contains(".atomic.") && !name.contains(".load"));
  llvm::SmallVector<const llvm::Use*, 2> operands;
  for (const llvm::Use& use : llvm::drop_begin(call->args(), writes ? 1 : 0)) {
    if (IsDescriptor(*use->getType())) operands.push_back(&use);
  }
  if (is_buffer && !name.contains(".s.buffer.") && !operands.empty()) {
    // The scalar offset follows the descriptor, the index and the vector offset.
    const unsigned scalar_offset = operands.front()->getOperandNo() + 2 +
                                   name.contains(".struct.") + 2 * name.ends_with(".lds");
    if (scalar_offset < call->arg_size())
      operands.push_back(&call->getArgOperandUse(scalar_offset));
  }
  return operands;
}

// A load that is not scalar and from which the uniform node `id` is computed, or null.
const v1::Load* VectorLoadBehind(NodeId id, const IrSnapshot& selected, const Loads& loads) {
  constexpr size_t kMaxNodes = 64;
  llvm::SmallSetVector<NodeId, 8> nodes;
  nodes.insert(id);
  for (size_t next = 0; next < std::min(nodes.size(), kMaxNodes); ++next) {
    if (const v1::Load* load = loads.Find(nodes[next])) {
      if (load->outcome() == v1::Load::OUTCOME_VECTOR) return load;
    } else if (!IsAlwaysUniform(selected.graph()[nodes[next]].trait)) {
      for (const Operand& operand : selected.graph().OperandsOf(nodes[next])) {
        if (operand.IsNode()) nodes.insert(operand.node);
      }
    }
  }
  return nullptr;
}

// Pairs each loop with the operand in the IR that most likely asked for it.
class Matcher {
 public:
  Matcher(const IrSnapshot& selected, const Loads& loads) : selected_(selected), loads_(loads) {}

  const llvm::Use* Claim(const Waterfall& loop, const llvm::BasicBlock& block) {
    auto [entry, is_new] = candidates_.try_emplace({&block, static_cast<unsigned>(loop.purpose)});
    std::vector<Candidate>& candidates = entry->second;
    if (is_new) candidates = FindCandidates(block, loop.purpose);
    auto best = std::ranges::max_element(candidates, {}, [&](const Candidate& candidate) {
      const auto& user = *llvm::cast<llvm::Instruction>(candidate.use->getUser());
      return std::tuple(
          loop.address != nullptr && llvm::is_contained(user.operands(), loop.address),
          user.getDebugLoc().get() == loop.location, candidate.likelihood);
    });
    if (best == candidates.end()) return nullptr;
    const llvm::Use* use = best->use;
    candidates.erase(best);
    return use;
  }

  // For a loop around another: SelectionDAG makes one for each operand of an image instruction.
  const llvm::Use* ClaimBeside(const llvm::Use& inner) const {
    return BestOperand(*llvm::cast<llvm::Instruction>(inner.getUser()), Purpose::kMemory, &inner)
        .use;
  }

 private:
  struct Candidate {
    const llvm::Use* use = nullptr;
    int likelihood = 0;
  };

  int Likelihood(const llvm::Use& use) const {
    const NodeId id = selected_.Find(use.get());
    if (id == kNone) return 0;
    if (selected_.CauseOfUse(use).Next() != kNone) return 3;
    return selected_.graph()[id].compiler_divergent || VectorLoadBehind(id, selected_, loads_) ? 2
                                                                                               : 1;
  }

  Candidate BestOperand(const llvm::Instruction& instruction, Purpose purpose,
                        const llvm::Use* taken) const {
    Candidate best;
    for (const llvm::Use* use : ScalarOperands(instruction, purpose)) {
      const int likelihood = use == taken ? 0 : Likelihood(*use);
      if (likelihood > best.likelihood) best = {use, likelihood};
    }
    return best;
  }

  std::vector<Candidate> FindCandidates(const llvm::BasicBlock& block, Purpose purpose) const {
    std::vector<Candidate> candidates;
    for (const llvm::Instruction& instruction : block) {
      if (Candidate best = BestOperand(instruction, purpose, nullptr); best.use != nullptr) {
        candidates.push_back(best);
      }
    }
    return candidates;
  }

  const IrSnapshot& selected_;
  const Loads& loads_;
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, unsigned>, std::vector<Candidate>> candidates_;
};

// `cause` is the divergent node behind `operand`, or kNone.
v1::Finding& Report(const Snapshot& snapshot, NodeId operand, NodeId cause, const std::string& user,
                    uint32_t loop_depth, Findings& findings) {
  const v1::Reference value = snapshot.Refer(operand);
  v1::Finding& finding =
      findings.Add(Rule::kWaterfallLoop, value, loop_depth,
                   absl::StrFormat("%s runs in a waterfall loop, because %s ", user, value.name()));
  if (cause != kNone) {
    *finding.mutable_source() = snapshot.ReferToRoot(cause);
    finding.mutable_message()->append("depends on " + DescribeSource(finding.source()));
  } else {
    finding.mutable_message()->append("is in VGPRs, although it is uniform");
  }
  return finding;
}

void ReportInIr(const llvm::Use& use, const IrSnapshot& selected, const Loads& loads,
                Findings& findings) {
  const NodeId operand = selected.Find(use.get());
  const NodeId user_id = selected.Find(use.getUser());
  const NodeId cause = selected.CauseOfUse(use).Next();
  v1::Reference user = selected.Refer(user_id);
  const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  user.set_description(call != nullptr && call->isCallee(&use) ? "an indirect call"
                                                               : selected.Operation(user_id));
  v1::Finding& finding =
      Report(selected, operand, cause, user.description(), selected.LoopDepth(user_id), findings);
  SetSite(user.location().site(), finding);
  *finding.mutable_related() = std::move(user);
  if (cause != kNone) return;
  if (const v1::Load* load = VectorLoadBehind(operand, selected, loads)) {
    absl::StrAppendFormat(finding.mutable_message(), ": %s is not a scalar load, because %s",
                          load->value().name(), load->explanation());
    finding.set_load_reason(load->reason());
    if (load->has_clobber()) *finding.mutable_related() = load->clobber();
  }
}

void ReportInMachineIr(const Waterfall& loop, const MachineSnapshot& machine, Findings& findings) {
  const BlockId header = machine.Find(*loop.header);
  const uint32_t loop_depth = std::max(machine.graph().flow().Depth(header), 1U) - 1;
  const std::string user = "the code in " + machine.BlockName(header);
  if (loop.operand != kNone) {
    Report(machine, loop.operand,
           machine.divergence().IsDivergent(loop.operand) ? loop.operand : kNone, user, loop_depth,
           findings);
    return;
  }
  v1::Reference block;
  block.set_name(machine.BlockName(header));
  block.set_stage(machine.stage());
  findings.Add(Rule::kWaterfallLoop, block, loop_depth, user + " runs in a waterfall loop");
}

}  // namespace

void FindWaterfallLoops(const MachineSnapshot& machine, const IrSnapshot* selected,
                        const Loads* loads, Findings& findings) {
  std::optional<Matcher> matcher;
  if (selected != nullptr) matcher.emplace(*selected, *loads);
  // The blocks that are made for a loop stand for no block of the IR, but follow the one they
  // split.
  const llvm::BasicBlock* ir_block = nullptr;
  const ControlFlow& flow = machine.graph().flow();
  BlockId last_header = 0;
  const llvm::Use* use = nullptr;
  for (const llvm::MachineBasicBlock& block : machine.function()) {
    if (block.getBasicBlock() != nullptr) ir_block = block.getBasicBlock();
    for (const llvm::MachineInstr& terminator : block.terminators()) {
      const std::optional<Waterfall> loop = WaterfallEndingAt(terminator, machine);
      if (!loop) continue;
      const BlockId header = machine.Find(*loop->header);
      const BlockId previous = std::exchange(last_header, header);
      if (use != nullptr && flow.Contains(flow.block(header).cycle, previous)) {
        use = matcher->ClaimBeside(*use);
      } else if (matcher && ir_block != nullptr) {
        use = matcher->Claim(*loop, *ir_block);
      }
      if (use != nullptr) {
        ReportInIr(*use, *selected, *loads, findings);
      } else {
        ReportInMachineIr(*loop, machine, findings);
      }
    }
  }
}

}  // namespace lanewise
