#include "worker/analysis/sync_dependence.h"

#include <algorithm>

namespace lanewise {

const SyncDependence::Effects& SyncDependence::Analyze(BlockId branch) {
  for (BlockId block : labelled_) states_[block] = {};
  labelled_.clear();
  effects_ = {};
  earliest_stop_ = 0;
  branch_ = branch;

  for (BlockId next : flow_->block(branch).successors) Reach({branch, next}, next);
  while (!queue_.empty()) {
    uint32_t key = queue_.top();
    queue_.pop();
    if (queue_.empty() && key >= earliest_stop_) break;
    BlockId block = flow_->order()[key / 2];
    states_[block].queued[key % 2] = false;
    if (key % 2 == kLeaveCycle) {
      LeaveCycle(flow_->block(block).cycle);
    } else {
      FollowEdges(block);
    }
  }
  return effects_;
}

void SyncDependence::Queue(BlockId block, Step step) {
  if (!std::exchange(states_[block].queued[step], true)) queue_.push(Key(block, step));
}

// Brings `label` over `edge`. Returns whether it met another label.
bool SyncDependence::Reach(ControlFlow::Edge edge, BlockId label) {
  // A cycle that does not hold the branch counts as one block.
  CycleId entered = flow_->OutermostWithout(edge.to, branch_);
  BlockId block = entered == kNoCycle ? edge.to : flow_->cycle(entered).header;
  State& state = states_[block];
  state.arrivals.push_back(edge.from);
  if (state.label == label) return false;

  bool met = state.label != kNone;
  if (met) {
    if (std::exchange(state.is_join, true)) return true;
    state.label = block;
    RecordJoin(block);
  } else {
    state.label = label;
    labelled_.push_back(block);
  }
  bool skips_body = flow_->IsHeader(block) &&
                    (entered != kNoCycle || flow_->cycle(flow_->block(block).cycle).reducible);
  Queue(block, skips_body ? kLeaveCycle : kFollowEdges);
  return met;
}

void SyncDependence::RecordJoin(BlockId block) {
  effects_.joins.push_back(block);
  CycleId cycle = flow_->block(block).cycle;
  if (!flow_->Contains(cycle, branch_) && !flow_->cycle(cycle).reducible) GiveUp(cycle);
  GiveUp(AmbiguousCycle(block, cycle));
}

void SyncDependence::GiveUp(CycleId cycle) {
  if (cycle == kNoCycle) return;
  BlockId header = flow_->cycle(cycle).header;
  if (std::exchange(states_[header].is_divergent_cycle, true)) return;
  labelled_.push_back(header);
  effects_.divergent_cycles.push_back(cycle);
  KeepGoingThrough(cycle);
  Queue(header, kLeaveCycle);
}

void SyncDependence::FollowEdges(BlockId block) {
  KeepGoingThrough(AmbiguousCycle(block, flow_->block(block).cycle));
  if (flow_->IsHeader(block)) Queue(block, kLeaveCycle);
  if (block == branch_) return;
  for (BlockId next : flow_->block(block).successors) Reach({block, next}, states_[block].label);
}

void SyncDependence::LeaveCycle(CycleId id) {
  const ControlFlow::Cycle& cycle = flow_->cycle(id);
  const State& header = states_[cycle.header];
  KeepGoingThrough(AmbiguousCycle(cycle.header, cycle.parent));
  for (ControlFlow::Edge exit : cycle.exits) {
    if (Reach(exit, header.label) && flow_->Contains(id, branch_)) {
      effects_.divergent_exits.push_back(flow_->OutermostWithout(branch_, exit.to));
    }
  }
  if (!header.is_divergent_cycle) return;
  // Lanes leave by any exit at any time, as if a second label took each edge.
  for (ControlFlow::Edge exit : cycle.exits) Reach(exit, flow_->block_count() + exit.from);
}

// The outermost irreducible cycle around the branch, from `innermost` up, in which lanes could wait
// at `block` if another entry were the header. kNoCycle if dominance rules that out.
CycleId SyncDependence::AmbiguousCycle(BlockId block, CycleId innermost) const {
  CycleId id = flow_->InnermostAround(innermost, branch_);
  if (flow_->cycle(id).reducible || flow_->ProperlyDominates(branch_, block)) return kNoCycle;
  CycleId outermost = kNoCycle;
  for (; id != kNoCycle && !flow_->ProperlyDominates(flow_->cycle(id).header, block);
       id = flow_->cycle(id).parent) {
    outermost = id;
  }
  return outermost;
}

// A single group that is left inside `cycle` may yet meet the others' labels on its way round.
void SyncDependence::KeepGoingThrough(CycleId cycle) {
  if (cycle == kNoCycle) return;
  earliest_stop_ = std::max(earliest_stop_, Key(flow_->cycle(cycle).header, kLeaveCycle) + 1);
}

}  // namespace lanewise
