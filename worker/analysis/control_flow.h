// The blocks and cycles of a function, by number, whether it is IR or machine IR.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace lanewise {

using BlockId = uint32_t;
using CycleId = uint32_t;
using NodeId = uint32_t;
inline constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

// Stands for the function as a whole: the parent of the outermost cycles.
inline constexpr CycleId kNoCycle = 0;

class ControlFlow {
 public:
  struct Block {
    llvm::SmallVector<BlockId, 2> successors;
    CycleId cycle = kNoCycle;  // The innermost.
    // Its interval in a walk of the dominator tree. An unreachable block has none.
    uint32_t dominator_in = kNone;
    uint32_t dominator_out = kNone;
    uint32_t position = kNone;  // In order().
  };

  struct Edge {
    BlockId from;
    BlockId to;
  };

  struct Cycle {
    BlockId header = kNone;
    CycleId parent = kNoCycle;
    CycleId end = 0;  // The cycles that it holds have the numbers between its own and this.
    uint32_t depth = 0;
    bool reducible = true;
    uint32_t first_position = 0;
    std::vector<Edge> exits;
  };

  ControlFlow() = default;
  // Block 0 is the entry, and `cycles` is in preorder from kNoCycle. Fills in positions and exits.
  ControlFlow(std::vector<Block> blocks, std::vector<Cycle> cycles);

  size_t block_count() const { return blocks_.size(); }
  size_t cycle_count() const { return cycles_.size(); }
  const Block& block(BlockId id) const { return blocks_[id]; }
  const Cycle& cycle(CycleId id) const { return cycles_[id]; }

  // The reachable blocks, in an order in which a wave could run them so that lanes meet as early as
  // possible. The blocks of a cycle are adjacent, with the header last, since lanes wait there for
  // the next iteration. All edges lead forward, except those that leave a header.
  llvm::ArrayRef<BlockId> order() const { return order_; }
  llvm::ArrayRef<BlockId> BlocksOf(CycleId id) const;

  bool IsReachable(BlockId id) const { return blocks_[id].dominator_in != kNone; }
  bool IsHeader(BlockId id) const { return cycles_[blocks_[id].cycle].header == id; }
  uint32_t Depth(BlockId id) const { return cycles_[blocks_[id].cycle].depth; }
  bool Encloses(CycleId outer, CycleId inner) const {
    return outer <= inner && inner < cycles_[outer].end;
  }
  bool Contains(CycleId id, BlockId block) const { return Encloses(id, blocks_[block].cycle); }
  bool ProperlyDominates(BlockId above, BlockId below) const {
    return blocks_[above].dominator_in < blocks_[below].dominator_in &&
           blocks_[below].dominator_out < blocks_[above].dominator_out;
  }

  // The innermost of `id` and its ancestors that contains `block`.
  CycleId InnermostAround(CycleId id, BlockId block) const;
  // The outermost cycle that contains `inside` and not `outside`, or kNoCycle.
  CycleId OutermostWithout(BlockId inside, BlockId outside) const;

 private:
  BlockId Entered(BlockId from, BlockId to) const;
  void OrderBlocks();

  std::vector<Block> blocks_;
  std::vector<Cycle> cycles_;
  std::vector<BlockId> order_;
};

// Numbers the control flow of `blocks` from LLVM's cycle info and dominator tree. `number` maps a
// block to its index in `blocks`.
template <typename BlockT, typename CycleInfo, typename DominatorTree, typename Number>
ControlFlow NumberControlFlow(const std::vector<const BlockT*>& blocks, const CycleInfo& cycle_info,
                              const DominatorTree& dominators, Number number) {
  std::vector<ControlFlow::Block> numbered(blocks.size());
  dominators.updateDFSNumbers();
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (const BlockT* next : successors(blocks[id]))
      numbered[id].successors.push_back(number(next));
    // LLVM 19 takes no constant machine block.
    if (const auto* node = dominators.getNode(const_cast<BlockT*>(blocks[id]))) {
      numbered[id].dominator_in = node->getDFSNumIn();
      numbered[id].dominator_out = node->getDFSNumOut();
    }
  }

  std::vector<ControlFlow::Cycle> cycles(1);
  std::vector<std::pair<const typename CycleInfo::CycleT*, CycleId>> stack;
  for (const auto* cycle : cycle_info.toplevel_cycles()) stack.emplace_back(cycle, kNoCycle);
  while (!stack.empty()) {
    auto [cycle, parent] = stack.back();
    stack.pop_back();
    CycleId id = cycles.size();
    cycles.push_back({.header = number(cycle->getHeader()),
                      .parent = parent,
                      .depth = cycles[parent].depth + 1,
                      .reducible = cycle->isReducible()});
    for (const BlockT* block : cycle->blocks()) numbered[number(block)].cycle = id;
    for (const auto* child : cycle->children()) stack.emplace_back(child, id);
  }
  return {std::move(numbered), std::move(cycles)};
}

}  // namespace lanewise
