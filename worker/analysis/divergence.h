// The propagation engine: which nodes of a graph are divergent, and why.
//
// Every node starts uniform. Divergence spreads from the sources in four ways:
//   - to the users of a divergent value;
//   - to the phis at a join of a divergent branch, if the lanes bring them different values;
//   - out of a cycle that lanes leave in different iterations, to the users of what changes in it;
//   - to all of an irreducible cycle that lanes enter at different blocks.
// A node keeps the first cause that reaches it, which was itself divergent before. So every chain
// of causes ends at a source. The spread is breadth-first and takes operands before control flow,
// which makes chains short and plain.
#pragma once

#include <vector>

#include "lanewise/v1/analysis.pb.h"
#include "worker/analysis/graph.h"
#include "worker/analysis/sync_dependence.h"

namespace lanewise {

// v1::Cause, with numbers for names.
struct Cause {
  // The next node in the chain, or kNone.
  NodeId Next() const { return branch != kNone ? branch : operand; }

  v1::Cause::Kind kind = v1::Cause::KIND_UNSPECIFIED;
  NodeId operand = kNone;
  NodeId branch = kNone;
  CycleId cycle = kNoCycle;
};

class Divergence {
 public:
  // The lanes that are compared: those that run together, or all that meet at a barrier.
  enum class Scope : uint8_t { kWave, kWorkgroup };

  // `graph` must outlive this object.
  explicit Divergence(const Graph& graph, Scope scope = Scope::kWave);

  bool IsDivergent(NodeId id) const { return roots_[id] != kNone; }
  // The source at which the chain of a divergent node ends.
  NodeId RootOf(NodeId id) const { return roots_[id]; }
  // Why the node is divergent, or why it is uniform if that is not obvious.
  Cause CauseOf(NodeId id) const;
  // The divergent nodes, each after its cause.
  llvm::ArrayRef<NodeId> divergent_nodes() const { return divergent_nodes_; }

  // Why `user` sees different values of `operand` although that may be uniform. The kind is
  // KIND_TEMPORAL, or unspecified if it does not.
  Cause TemporalCause(NodeId user, const Operand& operand) const;

  bool HasDivergentExit(CycleId id) const { return cycles_[id].exit_branch != kNone; }
  bool IsDivergentCycle(CycleId id) const { return cycles_[id].entry_branch != kNone; }

  // Makes a node a source whatever its trait, and spreads that.
  void AssumeDivergent(NodeId id);

 private:
  struct Use {
    NodeId user;
    uint32_t operand;  // Its index among the user's.
  };
  struct CycleState {
    NodeId exit_branch = kNone;   // Makes lanes leave in different iterations.
    NodeId entry_branch = kNone;  // Makes lanes enter it, or one around it, at different blocks.
  };

  void IndexUses();
  void FindWhereValuesVary();
  llvm::ArrayRef<Use> UsesOf(NodeId id) const;
  Cause LeavesCycle(NodeId user, const Operand& operand, CycleId innermost) const;

  void Mark(NodeId id, Cause cause);
  void Spread(NodeId id, Cause cause);
  void Drain();
  void SpreadFromBranch(NodeId branch);
  void SpreadToPhis(BlockId join, NodeId branch);
  bool HasSameIncoming(NodeId phi) const;
  void SpreadOutOfCycle(CycleId cycle);
  void SpreadThroughCycle(CycleId cycle, NodeId branch);

  const Graph* graph_;
  Scope scope_;
  SyncDependence sync_;
  std::vector<uint32_t> first_use_;
  std::vector<Use> uses_;
  // The innermost cycle from one iteration of which to the next a node may change.
  std::vector<CycleId> varies_in_;

  std::vector<Cause> causes_;
  std::vector<NodeId> roots_;
  std::vector<CycleState> cycles_;
  std::vector<NodeId> divergent_nodes_;
  size_t values_done_ = 0;  // These two make queues of `divergent_nodes_`.
  size_t branches_done_ = 0;
  std::vector<bool> arrives_from_;  // By block, for the join at hand.
};

}  // namespace lanewise
