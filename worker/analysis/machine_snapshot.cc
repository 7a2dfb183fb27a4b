#include "worker/analysis/machine_snapshot.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/MachineUniformityAnalysis.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "proto/text.h"
#include "worker/analysis/ir_text.h"
#include "worker/analysis/isa_links.h"
#include "worker/analysis/llvm_compat.h"
#include "worker/analysis/mask_registers.h"
#include "worker/analysis/opcodes.h"

namespace lanewise {
namespace {

using llvm::MachineInstr;
using llvm::MachineOperand;

auto VirtualResults(const MachineInstr& instruction) {
  return llvm::make_filter_range(instruction.all_defs(), [](const MachineOperand& result) {
    return result.getReg().isVirtual();
  });
}

// The terminator that chooses between the successors of a block, or null.
const MachineInstr* BranchOf(const llvm::MachineBasicBlock& block) {
  if (block.succ_size() < 2) return nullptr;
  for (const MachineInstr& terminator : block.terminators()) {
    if (terminator.isBranch() ||
        llvm::any_of(terminator.operands(),
                     [](const MachineOperand& each) { return each.isMBB(); })) {
      return &terminator;
    }
  }
  return nullptr;
}

// Whether an instruction without a result has a node, so that its uses are known.
bool IsEffect(const MachineInstr& instruction) {
  return VirtualResults(instruction).empty() && !instruction.isTerminator() &&
         !instruction.isDebugInstr();
}

bool IsIfOrElse(llvm::StringRef intrinsic) {
  return intrinsic == "llvm.amdgcn.if" || intrinsic == "llvm.amdgcn.else";
}

const MachineOperand* FirstVirtualUse(const MachineInstr& instruction) {
  for (const MachineOperand& use : instruction.all_uses()) {
    if (use.getReg().isVirtual()) return &use;
  }
  return nullptr;
}

// The condition that was given to the if, break or saveexec from which `mask` comes, or null.
const MachineOperand* ConditionBehind(const MachineOperand* mask) {
  constexpr int kMaxSteps = 8;
  for (int step = 0; mask != nullptr && step < kMaxSteps; ++step) {
    const MachineInstr* definition = DefinitionOf(*mask);
    if (definition == nullptr) break;
    llvm::StringRef intrinsic = IntrinsicName(*definition);
    mask = FirstVirtualUse(*definition);
    if (ClassOf(*definition) == OpcodeClass::kSavesMask || intrinsic == "llvm.amdgcn.if" ||
        intrinsic == "llvm.amdgcn.if.break") {
      return mask;
    }
    if (!definition->isCopy() && !definition->isPHI() && intrinsic != "llvm.amdgcn.else") break;
  }
  return nullptr;
}

bool IsPure(const MachineInstr& instruction) {
  return !instruction.isPHI() && !instruction.mayLoadOrStore() && !instruction.isConvergent() &&
         !instruction.hasUnmodeledSideEffects() && !instruction.isInlineAsm() &&
         instruction.getOpcode() != llvm::TargetOpcode::G_FREEZE &&
         IntrinsicName(instruction).empty() &&
         llvm::all_of(instruction.all_uses(), [](const MachineOperand& use) {
           // Every vector instruction reads EXEC, but only to know which lanes to write.
           return use.getReg().isVirtual() ||
                  (use.isImplicit() && PhysicalRegisterOf(use) == PhysicalRegister::kExec);
         });
}

Trait MemoryTrait(const MachineInstr& instruction) {
  if (!instruction.mayLoad() || !IntrinsicName(instruction).empty()) return Trait::kPlain;
  if (instruction.mayStore()) return Trait::kAtomic;
  for (const llvm::MachineMemOperand* access : instruction.memoperands()) {
    if (access->getAddrSpace() == llvm::AMDGPUAS::PRIVATE_ADDRESS) return Trait::kPrivateLoad;
    // A buffer load with no address in the IR is left with the flat address space.
    if (access->getAddrSpace() == llvm::AMDGPUAS::FLAT_ADDRESS &&
        !OpcodeName(instruction).contains("BUFFER")) {
      return Trait::kFlatLoad;
    }
  }
  return Trait::kPlain;
}

class MachineTranslator {
 public:
  MachineTranslator(const MachineSnapshot& snapshot, const MaskRegisters& masks,
                    llvm::MachineUniformityInfo& uniformity, bool is_single_lane, Graph& graph)
      : snapshot_(snapshot),
        masks_(masks),
        uniformity_(uniformity),
        is_single_lane_(is_single_lane),
        graph_(graph),
        subtarget_(snapshot.function().getSubtarget()) {}

  void AddBlock(const llvm::MachineBasicBlock& block) {
    const BlockId id = snapshot_.Find(block);
    vcc_ = {.trait = Trait::kVectorRegister};
    for (const MachineInstr& instruction : block.instrs()) {
      inputs_ = {};
      CollectInputs(instruction);
      for (const MachineOperand& result : VirtualResults(instruction)) AddResult(result, id);
      if (IsEffect(instruction)) Add({.kind = Node::kEffect, .block = id});
      TrackVcc(instruction);
    }
    if (const MachineInstr* branch = BranchOf(block)) AddBranch(*branch, id);
  }

 private:
  struct Inputs {
    llvm::SmallVector<Operand> operands;
    Trait trait = Trait::kPlain;  // A source, if one of them is not a node and may diverge.
  };

  void Add(Node node) {
    if (is_single_lane_) node.trait = Trait::kPlain;
    graph_.Add(node, inputs_.operands);
  }

  void AddResult(const MachineOperand& result, BlockId block) {
    const MachineInstr& instruction = *result.getParent();
    const bool is_mask = masks_.IsMask(result);
    const bool is_in_sgprs = subtarget_.getRegisterInfo()->isUniformReg(
        snapshot_.function().getRegInfo(), *subtarget_.getRegBankInfo(), result.getReg());
    Add({.kind = instruction.isPHI() ? Node::kPhi : Node::kResult,
         .trait = is_in_sgprs ? ScalarTrait(result) : VectorTrait(result),
         // A compare clears the bits of the lanes that have left a cycle.
         .is_pure = IsPure(instruction) && !(is_mask && is_in_sgprs),
         .is_load = instruction.mayLoad() && !instruction.mayStore(),
         .is_boolean = is_mask,
         .is_in_sgprs = is_in_sgprs,
         .compiler_divergent = uniformity_.isDivergent(result.getReg()),
         .block = block});
  }

  Trait ScalarTrait(const MachineOperand& result) const {
    const MachineInstr& instruction = *result.getParent();
    if (ClassOf(instruction) == OpcodeClass::kSavesMask || instruction.isTerminator()) {
      return Trait::kSavedMask;
    }
    // Register-bank selection also puts uniform i1s in plain SGPRs.
    if (masks_.IsMask(result) && !instruction.isPreISelOpcode()) return MaskTrait(instruction);
    return instruction.isInlineAsm() ? Trait::kScalarAsm : Trait::kScalarRegister;
  }

  Trait MaskTrait(const MachineInstr& instruction) const {
    if (ClassOf(instruction) == OpcodeClass::kPerLane) return Trait::kPerLane;
    return masks_.MakesMaskOfInteger(instruction) ? Trait::kScalarAsMask : inputs_.trait;
  }

  Trait VectorTrait(const MachineOperand& result) const {
    const MachineInstr& instruction = *result.getParent();
    if (instruction.isInlineAsm()) return Trait::kVectorAsm;
    llvm::StringRef intrinsic = IntrinsicName(instruction);
    if (IsIfOrElse(intrinsic)) {
      return result.getOperandNo() == 0 ? Trait::kIfFlag : Trait::kSavedMask;
    }
    const OpcodeClass kind = ClassOf(instruction);
    if (kind == OpcodeClass::kPerLane) return Trait::kPerLane;
    for (Trait trait : {IntrinsicTrait(intrinsic), MemoryTrait(instruction), inputs_.trait}) {
      if (trait != Trait::kPlain) return trait;
    }

    // The target calls any selected instruction with a VGPR operand divergent, which hides whether
    // it has a better reason.
    const bool reads_vgpr = !instruction.isPreISelOpcode() && !instruction.isCopy() &&
                            llvm::any_of(instruction.all_uses(), IsVectorRegister);
    if (reads_vgpr && (kind == OpcodeClass::kLaneWise || kind == OpcodeClass::kLaneWiseSelect ||
                       kind == OpcodeClass::kMove)) {
      return Trait::kReadsVgpr;
    }
    switch (AskTarget(*subtarget_.getInstrInfo(), instruction)) {
      case TargetVerdict::NeverUniform:
        // A bitwise instruction on lane masks of type s1 counts as one with VGPR operands.
        if (kind == OpcodeClass::kBitwise || instruction.isPHI()) return Trait::kReadsVgpr;
        return reads_vgpr ? Trait::kUnknownOperation : Trait::kPerLane;
      case TargetVerdict::AlwaysUniform:
        return instruction.isCopy() ? Trait::kPlain : Trait::kWaveResult;
      default:
        return Trait::kPlain;
    }
  }

  void AddBranch(const MachineInstr& branch, BlockId block) {
    const OpcodeClass kind = ClassOf(branch);
    const bool follows_exec =
        kind == OpcodeClass::kWaterfallBranch || kind == OpcodeClass::kBranchIfAnyLane;
    const bool controls_exec =
        !branch.isPreISelOpcode() &&
        AskTarget(*subtarget_.getInstrInfo(), branch) == TargetVerdict::NeverUniform;
    inputs_ = {};
    // Any other selected branch takes the whole wave one way, whatever is in SCC or VCC.
    if (branch.isPreISelOpcode() || follows_exec || controls_exec) {
      for (const MachineInstr& terminator : branch.getParent()->terminators()) {
        const MachineOperand* use = FirstVirtualUse(terminator);
        if (use != nullptr) AddInput(*use);
        if (const MachineOperand* condition = ConditionBehind(use)) AddInput(*condition);
      }
    }
    Add({.kind = Node::kBranch,
         .trait = controls_exec ? Trait::kExecControl : inputs_.trait,
         .compiler_divergent = uniformity_.hasDivergentTerminator(*branch.getParent()),
         .block = block});
  }

  void CollectInputs(const MachineInstr& instruction) {
    for (const MachineOperand& use : instruction.all_uses()) {
      if (use.getReg().isVirtual()) {
        AddInput(use);
      } else if (PhysicalRegister kind = PhysicalRegisterOf(use); kind == PhysicalRegister::kVcc) {
        inputs_.operands.append(vcc_.operands);
        if (vcc_.trait != Trait::kPlain) inputs_.trait = vcc_.trait;
      } else if (kind == PhysicalRegister::kVector) {
        inputs_.trait = Trait::kVectorRegister;
      }
    }
    if (IntrinsicName(instruction) == "llvm.amdgcn.loop") {
      const MachineOperand* condition = ConditionBehind(FirstVirtualUse(instruction));
      if (condition != nullptr) AddInput(*condition);
    }
  }

  void AddInput(const MachineOperand& use) {
    const MachineInstr& user = *use.getParent();
    Operand operand{.node = snapshot_.Find(use.getReg()),
                    .is_shared = masks_.IsMask(use) && !masks_.IsReadAsMask(use)};
    const MachineInstr* definition = DefinitionOf(use);
    if (definition == nullptr && !use.isUndef()) inputs_.trait = Trait::kUndefinedRegister;
    if (user.isPHI()) {
      operand.incoming = snapshot_.Find(*user.getOperand(use.getOperandNo() + 1).getMBB());
      if (definition == nullptr || definition->isImplicitDef() ||
          definition->getOpcode() == llvm::TargetOpcode::G_IMPLICIT_DEF) {
        operand.node = Operand::kUndefined;
      } else if (use.getSubReg() != 0) {
        // Two parts of one register are different values.
        inputs_.operands.push_back({Operand::kFirstConstant + use.getSubReg(), operand.incoming});
      }
    } else if (definition == nullptr) {
      return;
    }
    inputs_.operands.push_back(operand);
  }

  // VCC is not in SSA form, so an instruction that reads it takes on the inputs of its last writer.
  void TrackVcc(const MachineInstr& instruction) {
    if (llvm::none_of(instruction.all_defs(), [](const MachineOperand& result) {
          return PhysicalRegisterOf(result) == PhysicalRegister::kVcc;
        })) {
      return;
    }
    vcc_ = inputs_;
    if (instruction.isInlineAsm() || ClassOf(instruction) == OpcodeClass::kPerLane) {
      vcc_.trait = Trait::kVectorRegister;
    }
  }

  const MachineSnapshot& snapshot_;
  const MaskRegisters& masks_;
  llvm::MachineUniformityInfo& uniformity_;
  bool is_single_lane_;
  Graph& graph_;
  const llvm::TargetSubtargetInfo& subtarget_;
  Inputs inputs_;
  Inputs vcc_;
};

}  // namespace

MachineSnapshot::MachineSnapshot(const llvm::MachineFunction& function, const Sites& sites,
                                 bool is_single_lane)
    : Snapshot(v1::STAGE_MACHINE), function_(function) {
  auto& unchanged = const_cast<llvm::MachineFunction&>(function);
  llvm::MachineDominatorTree dominators(unchanged);
  llvm::MachineCycleInfo cycles;
  cycles.compute(unchanged);
  llvm::MachineUniformityInfo uniformity =
      llvm::computeMachineUniformityInfo(unchanged, cycles, dominators, !is_single_lane);

  NumberValues(sites);
  std::vector<const llvm::MachineBasicBlock*> blocks;
  for (const llvm::MachineBasicBlock& block : function) blocks.push_back(&block);
  graph_ =
      Graph(NumberControlFlow(blocks, cycles, dominators,
                              [&](const llvm::MachineBasicBlock* block) { return Find(*block); }));
  const MaskRegisters masks(function);
  lane_mask_instructions_ = masks.bitwise_instructions();
  MachineTranslator translator(*this, masks, uniformity, is_single_lane, graph_);
  for (const llvm::MachineBasicBlock& block : function) translator.AddBlock(block);
  Analyze();
}

// Gives out node numbers in the order in which MachineTranslator adds the nodes.
void MachineSnapshot::NumberValues(const Sites& sites) {
  const llvm::MachineRegisterInfo& registers = function_.getRegInfo();
  ids_.assign(registers.getNumVirtRegs(), kNone);
  block_ids_.assign(function_.getNumBlockIDs(), kNone);
  labels_.reserve(ids_.size());
  auto add = [&](const MachineInstr& instruction, std::string name) {
    instructions_.push_back(&instruction);
    labels_.push_back({std::move(name), sites.Find(instruction.getDebugLoc()),
                       LinkOf(instruction.getDebugLoc())});
  };
  for (const llvm::MachineBasicBlock& block : function_) {
    block_ids_[block.getNumber()] = block_names_.size();
    block_names_.push_back("%bb." + std::to_string(block.getNumber()));
    for (const MachineInstr& instruction : block.instrs()) {
      for (const MachineOperand& result : VirtualResults(instruction)) {
        const unsigned index = result.getReg().virtRegIndex();
        llvm::StringRef name = registers.getVRegName(result.getReg());
        ids_[index] = labels_.size();
        add(instruction, "%" + (name.empty() ? std::to_string(index) : ValidText(name)));
      }
      if (IsEffect(instruction)) add(instruction, "");
    }
    if (const MachineInstr* branch = BranchOf(block)) add(*branch, block_names_.back());
  }
}

NodeId MachineSnapshot::Find(llvm::Register id) const {
  return id.isVirtual() && id.virtRegIndex() < ids_.size() ? ids_[id.virtRegIndex()] : kNone;
}

BlockId MachineSnapshot::Find(const llvm::MachineBasicBlock& block) const {
  return block_ids_[block.getNumber()];
}

bool MachineSnapshot::IsUniform(llvm::Register id) const {
  return Find(id) != kNone && !divergence().IsDivergent(Find(id));
}

std::string MachineSnapshot::Operation(NodeId id) const {
  const MachineInstr& instruction = InstructionOf(id);
  if (graph_[id].trait == Trait::kVectorRegister) {
    for (const MachineOperand& use : instruction.all_uses()) {
      PhysicalRegister kind = PhysicalRegisterOf(use);
      if (kind != PhysicalRegister::kVector && kind != PhysicalRegister::kVcc) continue;
      return "$" +
             llvm::StringRef(function_.getSubtarget().getRegisterInfo()->getName(use.getReg()))
                 .lower();
    }
  }
  llvm::StringRef intrinsic = IntrinsicName(instruction);
  return (intrinsic.empty() ? OpcodeName(instruction) : intrinsic).str();
}

std::vector<std::string> MachineSnapshot::Texts() const {
  llvm::ModuleSlotTracker slots(function_.getFunction().getParent(),
                                /*ShouldInitializeAllMetadata=*/false);
  slots.incorporateFunction(function_.getFunction());
  std::vector<std::string> texts;
  for (const MachineInstr* instruction : instructions_) {
    std::string text;
    llvm::raw_string_ostream out(text);
    instruction->print(out, slots, /*IsStandalone=*/false, /*SkipOpers=*/false,
                       /*SkipDebugLoc=*/true, /*AddNewLine=*/false);
    // Memory operands, and metadata that has no number, are printed with addresses.
    llvm::StringRef kept = text;
    if (!instruction->memoperands_empty()) kept = kept.rsplit(" :: ").first;
    texts.push_back(WithoutModuleNumbers(kept.split("<0x").first.rtrim(", ")));
  }
  return texts;
}

}  // namespace lanewise
