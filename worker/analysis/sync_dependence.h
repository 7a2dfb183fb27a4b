// Where lanes that part at a branch meet again.
//
// Each successor of the branch starts a group of lanes, which has a label. Labels flow along the
// edges in ControlFlow::order(). A block that two labels reach is a join, and starts a label of its
// own. The flow stops when a single group is left.
//
// A label that reaches the header of a cycle stands for lanes that may leave by any exit in any
// iteration, so it goes straight to all the exits. If the cycle holds the branch and an exit
// already has another label, some lanes have left while others go on: the cycle has a divergent
// exit.
//
// Which block of an irreducible cycle is its header is an accident of the search that found it, and
// the answer must hold for every choice. So labels flow through such a header like any other block,
// and a cycle with a join that depends on the choice is given up as wholly divergent.
//
// LLVM's GenericSyncDependenceAnalysis has the same outline. It is not used because it does not
// count an exit as a join, does not say over which edges the groups arrive, and keeps the labels of
// every branch, which takes quadratic memory.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

#include "worker/analysis/control_flow.h"

namespace lanewise {

class SyncDependence {
 public:
  struct Effects {
    std::vector<BlockId> joins;
    std::vector<CycleId> divergent_exits;   // Lanes leave these in different iterations.
    std::vector<CycleId> divergent_cycles;  // Irreducible; lanes may be anywhere in them.
  };

  explicit SyncDependence(const ControlFlow& flow) : flow_(&flow), states_(flow.block_count()) {}

  // The effects of lanes parting at the end of `branch`, which must be reachable. A cycle may be
  // listed more than once. The result lasts until the next call.
  const Effects& Analyze(BlockId branch);

  // The predecessors from which the lanes of the last Analyze() come to `join`.
  llvm::ArrayRef<BlockId> Arrivals(BlockId join) const { return states_[join].arrivals; }

 private:
  struct State {
    BlockId label = kNone;
    bool is_join = false;
    bool is_divergent_cycle = false;  // For a header.
    bool queued[2] = {};              // By Step.
    llvm::SmallVector<BlockId, 2> arrivals;
  };
  enum Step : uint8_t { kFollowEdges, kLeaveCycle };

  uint32_t Key(BlockId block, Step step) const { return 2 * flow_->block(block).position + step; }
  void Queue(BlockId block, Step step);
  bool Reach(ControlFlow::Edge edge, BlockId label);
  void RecordJoin(BlockId block);
  void GiveUp(CycleId cycle);
  void FollowEdges(BlockId block);
  void LeaveCycle(CycleId cycle);
  CycleId AmbiguousCycle(BlockId block, CycleId innermost) const;
  void KeepGoingThrough(CycleId cycle);

  const ControlFlow* flow_;
  std::vector<State> states_;
  std::vector<BlockId> labelled_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> queue_;
  BlockId branch_ = kNone;
  uint32_t earliest_stop_ = 0;  // A key.
  Effects effects_;
};

}  // namespace lanewise
