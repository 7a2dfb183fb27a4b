#include "tests/oracle/wave.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <stdexcept>
#include <vector>

#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

namespace lanewise {
namespace {

constexpr unsigned kLanes = 8;
constexpr int kMaxSteps = 120;

using BlockSet = uint32_t;
using Word = std::optional<uint32_t>;  // Empty if undefined, which matches anything.
using Words = std::array<Word, kLanes>;

// Ranks the blocks so that a wave can always run the first at which a lane waits: components in
// topological order, and within a cycle the header last.
class Scheduler {
 public:
  Scheduler(const llvm::Function& kernel, std::mt19937& random) { Search(&kernel.front(), random); }

  std::vector<const llvm::BasicBlock*> Order() const {
    std::vector<const llvm::BasicBlock*> order;
    Append((uint64_t{1} << blocks_.size()) - 1, order);
    return order;
  }

 private:
  // Numbers the blocks in the preorder of a random depth-first search.
  unsigned Search(const llvm::BasicBlock* block, std::mt19937& random) {
    const unsigned index = std::ranges::find(blocks_, block) - blocks_.begin();
    if (index < blocks_.size()) return index;
    blocks_.push_back(block);
    successors_.push_back(0);
    llvm::SmallVector<const llvm::BasicBlock*> next(llvm::successors(block));
    llvm::shuffle(next.begin(), next.end(), random);
    for (const llvm::BasicBlock* each : next) {
      const unsigned found = Search(each, random);
      successors_[index] |= 1U << found;
    }
    return index;
  }

  // Those blocks of `within` that `from` reaches without leaving it, itself included.
  BlockSet Reach(unsigned from, BlockSet within) const {
    BlockSet reached = 1U << from;
    for (BlockSet done = 0; done != reached;) {
      const int block = std::countr_zero(reached & ~done);
      done |= 1U << block;
      reached |= successors_[block] & within;
    }
    return reached;
  }

  void Append(BlockSet left, std::vector<const llvm::BasicBlock*>& order) const {
    while (left != 0) {
      // A block that reaches the most is in a component that no other reaches, and the first such
      // block is its header.
      std::array<BlockSet, 32> reach{};
      unsigned header = std::countr_zero(left);
      for (unsigned block = header; block < blocks_.size(); ++block) {
        if ((left >> block & 1) != 0) reach[block] = Reach(block, left);
        if (std::popcount(reach[block]) > std::popcount(reach[header])) header = block;
      }
      BlockSet component = 0;
      for (unsigned block = 0; block < blocks_.size(); ++block) {
        component |= (reach[block] >> header & 1) << block;
      }
      Append(component & ~(1U << header), order);
      order.push_back(blocks_[header]);
      left &= ~component;
    }
  }

  std::vector<const llvm::BasicBlock*> blocks_;
  std::vector<BlockSet> successors_;
};

class Wave {
 public:
  Wave(const llvm::Function& kernel, std::mt19937& random, Differences& differences)
      : order_(Scheduler(kernel, random).Order()), differences_(differences) {
    for (const llvm::Argument& argument : kernel.args()) values_[&argument].fill(random() % 6);
    waits_at_.fill(&kernel.front());
  }

  void Run() {
    for (int step = 0; step < kMaxSteps; ++step) {
      auto block = std::ranges::find_first_of(order_, waits_at_);
      if (block == order_.end()) return;
      active_.clear();
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        if (waits_at_[lane] == *block) active_.push_back(lane);
      }
      RunPhis(**block);
      for (const llvm::Instruction& instruction : **block) {
        if (!llvm::isa<llvm::PHINode>(instruction) && !RunInstruction(instruction)) return;
      }
    }
  }

 private:
  Words Read(const llvm::Value* value) const {
    Words words = values_.lookup(value);
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      words.fill(constant->getZExtValue());
    }
    return words;
  }

  bool Differs(const Words& words) const {
    Word first;
    for (unsigned lane : active_) {
      if (!first) first = words[lane];
      if (words[lane] && words[lane] != first) return true;
    }
    return false;
  }

  void Write(const llvm::Instruction& instruction, const Words& words) {
    if (active_.size() > 1) differences_.compared.insert(&instruction);
    if (Differs(words)) differences_.instructions.insert(&instruction);
    Words& stored = values_[&instruction];
    for (unsigned lane : active_) stored[lane] = words[lane];
  }

  void RunPhis(const llvm::BasicBlock& block) {
    llvm::SmallVector<std::pair<const llvm::PHINode*, Words>> results;
    for (const llvm::PHINode& phi : block.phis()) {
      Words& words = results.emplace_back(&phi, Words{}).second;
      for (unsigned lane : active_) {
        words[lane] = Read(phi.getIncomingValueForBlock(came_from_[lane]))[lane];
      }
    }
    for (const auto& [phi, words] : results) Write(*phi, words);
  }

  // Returns false if the behaviour is undefined from here on.
  bool RunInstruction(const llvm::Instruction& instruction) {
    inputs_.clear();
    bool defined = true;
    for (const llvm::Use& use : instruction.operands()) {
      if (llvm::isa<llvm::BasicBlock, llvm::Function>(use)) continue;
      const Words& words = inputs_.emplace_back(Read(use));
      if (Differs(words)) differences_.uses.insert(&use);
      defined &= llvm::all_of(active_, [&](unsigned lane) { return words[lane].has_value(); });
    }
    if (instruction.isTerminator() && !defined) return false;
    if (llvm::isa<llvm::StoreInst>(instruction)) return true;
    Words words;
    for (unsigned lane : active_) {
      if (instruction.isTerminator()) {
        came_from_[lane] = waits_at_[lane];
        waits_at_[lane] = Target(instruction, lane);
        words[lane] = std::ranges::find(order_, waits_at_[lane]) - order_.begin();
      } else if (defined) {
        words[lane] = Evaluate(instruction, lane);
      }
    }
    Write(instruction, words);
    return true;
  }

  uint32_t In(unsigned operand, unsigned lane) const { return *inputs_[operand][lane]; }

  const llvm::BasicBlock* Target(const llvm::Instruction& terminator, unsigned lane) const {
    if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
      for (const auto& each : choice->cases()) {
        if (each.getCaseValue()->equalsInt(In(0, lane))) return each.getCaseSuccessor();
      }
      return choice->getDefaultDest();
    }
    if (terminator.getNumSuccessors() == 0) return nullptr;
    return terminator.getSuccessor(inputs_.empty() || In(0, lane) != 0 ? 0 : 1);
  }

  Word Evaluate(const llvm::Instruction& instruction, unsigned lane) const {
    switch (instruction.getOpcode()) {
      case llvm::Instruction::Add:
      case llvm::Instruction::GetElementPtr:
        return In(0, lane) + In(1, lane);
      case llvm::Instruction::Mul:
        return In(0, lane) * In(1, lane);
      case llvm::Instruction::Xor:
        return In(0, lane) ^ In(1, lane);
      case llvm::Instruction::Shl:
        return In(0, lane) << In(1, lane);
      case llvm::Instruction::LShr:
        return In(0, lane) >> In(1, lane);
      case llvm::Instruction::URem:
        return In(0, lane) % In(1, lane);
      case llvm::Instruction::Select:
        return In(In(0, lane) != 0 ? 1 : 2, lane);
      case llvm::Instruction::ICmp:
        return llvm::ICmpInst::compare(llvm::APInt(32, In(0, lane)), llvm::APInt(32, In(1, lane)),
                                       llvm::cast<llvm::ICmpInst>(instruction).getPredicate());
      case llvm::Instruction::Call:
        return Call(llvm::cast<llvm::CallInst>(instruction), lane);
      default:
        throw std::invalid_argument(std::string("cannot run ") + instruction.getOpcodeName());
    }
  }

  template <typename Combine>
  uint32_t Fold(Combine combine) const {
    uint32_t total = 0;
    for (unsigned lane : active_) total = combine(total, lane);
    return total;
  }

  Word Call(const llvm::CallInst& call, unsigned lane) const {
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::amdgcn_workitem_id_x:
        return lane;
      case llvm::Intrinsic::amdgcn_readfirstlane:
        return In(0, active_.front());
      case llvm::Intrinsic::amdgcn_readlane:
        return inputs_[0][In(1, active_.front())];
      case llvm::Intrinsic::amdgcn_ballot:
        return Fold([&](uint32_t total, unsigned each) { return total | In(0, each) << each; });
      case llvm::Intrinsic::amdgcn_wave_reduce_add:
        return Fold([&](uint32_t total, unsigned each) { return total + In(0, each); });
      case llvm::Intrinsic::amdgcn_wave_reduce_umax:
        return Fold([&](uint32_t total, unsigned each) { return std::max(total, In(0, each)); });
      case llvm::Intrinsic::amdgcn_mbcnt_lo:
        return std::popcount(In(0, lane) & ((1U << lane) - 1)) + In(1, lane);
      case llvm::Intrinsic::amdgcn_ds_bpermute: {
        const unsigned from = In(0, lane) / 4 % kLanes;
        return llvm::is_contained(active_, from) ? In(1, from) : 0;
      }
      case llvm::Intrinsic::amdgcn_ds_permute:
        return Fold([&](uint32_t total, unsigned each) {
          return In(0, each) / 4 % kLanes == lane ? In(1, each) : total;
        });
      default:
        // One of the functions that a declaration with this attribute may stand for.
        if (call.hasFnAttr(llvm::Attribute::NoDivergenceSource)) return 2 * In(0, lane);
        throw std::invalid_argument("cannot run " + call.getCalledOperand()->getName().str());
    }
  }

  const std::vector<const llvm::BasicBlock*> order_;
  Differences& differences_;
  llvm::DenseMap<const llvm::Value*, Words> values_;
  std::array<const llvm::BasicBlock*, kLanes> waits_at_{};  // Null once a lane has returned.
  std::array<const llvm::BasicBlock*, kLanes> came_from_{};
  llvm::SmallVector<unsigned, kLanes> active_;
  llvm::SmallVector<Words, 3> inputs_;
};

}  // namespace

void RunWave(const llvm::Function& kernel, std::mt19937& random, Differences& differences) {
  Wave(kernel, random, differences).Run();
}

}  // namespace lanewise
