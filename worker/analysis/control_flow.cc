#include "worker/analysis/control_flow.h"

#include <algorithm>

namespace lanewise {

ControlFlow::ControlFlow(std::vector<Block> blocks, std::vector<Cycle> cycles)
    : blocks_(std::move(blocks)), cycles_(std::move(cycles)) {
  for (CycleId id = cycles_.size(); id-- > 0;) {
    Cycle& cycle = cycles_[id];
    cycle.end = std::max(cycle.end, id + 1);
    cycles_[cycle.parent].end = std::max(cycles_[cycle.parent].end, cycle.end);
  }
  for (BlockId from = 0; from < blocks_.size(); ++from) {
    for (BlockId to : blocks_[from].successors) {
      for (CycleId id = blocks_[from].cycle; !Contains(id, to); id = cycles_[id].parent) {
        cycles_[id].exits.push_back({from, to});
      }
    }
  }
  OrderBlocks();
}

llvm::ArrayRef<BlockId> ControlFlow::BlocksOf(CycleId id) const {
  const Cycle& cycle = cycles_[id];
  return order().take_front(blocks_[cycle.header].position + 1).drop_front(cycle.first_position);
}

CycleId ControlFlow::InnermostAround(CycleId id, BlockId block) const {
  while (!Contains(id, block)) id = cycles_[id].parent;
  return id;
}

CycleId ControlFlow::OutermostWithout(BlockId inside, BlockId outside) const {
  CycleId outermost = kNoCycle;
  for (CycleId id = blocks_[inside].cycle; !Contains(id, outside); id = cycles_[id].parent) {
    outermost = id;
  }
  return outermost;
}

// What an edge leads to when each cycle counts as one block, named by its header. kNone for an edge
// back to a header.
BlockId ControlFlow::Entered(BlockId from, BlockId to) const {
  if (CycleId entered = OutermostWithout(to, from)) return cycles_[entered].header;
  return IsHeader(to) ? kNone : to;
}

// A topological sort of each cycle's blocks and child cycles, which finishes a cycle once begun.
void ControlFlow::OrderBlocks() {
  std::vector<uint32_t> edges_left(blocks_.size());
  for (BlockId from = 0; from < blocks_.size(); ++from) {
    if (!IsReachable(from)) continue;
    for (BlockId to : blocks_[from].successors) {
      if (BlockId entered = Entered(from, to); entered != kNone) ++edges_left[entered];
    }
  }

  std::vector<std::vector<BlockId>> ready(cycles_.size());
  auto make_ready = [&](BlockId id) {
    CycleId cycle = blocks_[id].cycle;
    ready[IsHeader(id) ? cycles_[cycle].parent : cycle].push_back(id);
  };
  auto place = [&](BlockId id) {
    blocks_[id].position = order_.size();
    order_.push_back(id);
  };
  for (BlockId id = 0; id < blocks_.size(); ++id) {
    if (IsReachable(id) && edges_left[id] == 0) make_ready(id);
  }

  for (CycleId open = kNoCycle; open != kNoCycle || !ready[open].empty();) {
    if (ready[open].empty()) {
      place(cycles_[open].header);
      open = cycles_[open].parent;
      continue;
    }
    BlockId id = ready[open].back();
    ready[open].pop_back();
    if (IsHeader(id)) {
      open = blocks_[id].cycle;
      cycles_[open].first_position = order_.size();
    } else {
      place(id);
    }
    for (BlockId to : blocks_[id].successors) {
      BlockId entered = Entered(id, to);
      if (entered != kNone && --edges_left[entered] == 0) make_ready(entered);
    }
  }
}

}  // namespace lanewise
