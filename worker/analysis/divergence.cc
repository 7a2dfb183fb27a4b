#include "worker/analysis/divergence.h"

#include <algorithm>
#include <numeric>

#include "llvm/ADT/STLExtras.h"

namespace lanewise {

Divergence::Divergence(const Graph& graph, Scope scope)
    : graph_(&graph),
      scope_(scope),
      sync_(graph.flow()),
      causes_(graph.size()),
      roots_(graph.size(), kNone),
      cycles_(graph.flow().cycle_count()),
      arrives_from_(graph.flow().block_count()) {
  IndexUses();
  FindWhereValuesVary();
  for (NodeId id = 0; id < graph.size(); ++id) {
    Trait trait = graph[id].trait;
    if (IsSource(trait) || (scope == Scope::kWorkgroup && trait == Trait::kWaveId)) {
      Mark(id, {v1::Cause::KIND_SOURCE});
    }
  }
  Drain();
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (IsSourceOfLastResort(graph[id].trait)) AssumeDivergent(id);
  }
}

void Divergence::AssumeDivergent(NodeId id) {
  Mark(id, {v1::Cause::KIND_SOURCE});
  Drain();
}

Cause Divergence::CauseOf(NodeId id) const {
  if (IsDivergent(id)) return causes_[id];
  if (IsAlwaysUniform((*graph_)[id].trait)) return {v1::Cause::KIND_ALWAYS_UNIFORM};
  if (causes_[id].kind == v1::Cause::KIND_SAME_INCOMING) return causes_[id];
  for (const Operand& operand : graph_->OperandsOf(id)) {
    if (!operand.IsNode()) continue;
    Cause cause =
        LeavesCycle(id, operand, graph_->flow().block((*graph_)[operand.node].block).cycle);
    if (cause.cycle == kNoCycle) continue;
    cause.kind = v1::Cause::KIND_INVARIANT;
    return cause;
  }
  for (auto [user, index] : UsesOf(id)) {
    if (Cause cause = TemporalCause(user, graph_->OperandsOf(user)[index]); cause.cycle) {
      return {.kind = v1::Cause::KIND_INSIDE_CYCLE, .branch = cause.branch, .cycle = cause.cycle};
    }
  }
  return {};
}

Cause Divergence::TemporalCause(NodeId user, const Operand& operand) const {
  return operand.IsNode() ? LeavesCycle(user, operand, varies_in_[operand.node]) : Cause{};
}

// Looks from `innermost` outward for a cycle with a divergent exit that the operand has to leave.
Cause Divergence::LeavesCycle(NodeId user, const Operand& operand, CycleId innermost) const {
  const ControlFlow& flow = graph_->flow();
  // With another header, any two blocks of a divergent cycle might be in different cycles.
  if (IsDivergentCycle(innermost) &&
      (operand.incoming != kNone || (*graph_)[user].block != (*graph_)[operand.node].block)) {
    return {v1::Cause::KIND_TEMPORAL, operand.node, cycles_[innermost].entry_branch, innermost};
  }
  auto stays_in = [&](CycleId id) {
    return flow.Contains(id, (*graph_)[user].block) &&
           (operand.incoming == kNone || flow.Contains(id, operand.incoming));
  };
  for (CycleId id = innermost; !stays_in(id); id = flow.cycle(id).parent) {
    if (HasDivergentExit(id)) {
      return {v1::Cause::KIND_TEMPORAL, operand.node, cycles_[id].exit_branch, id};
    }
  }
  return {};
}

void Divergence::IndexUses() {
  first_use_.assign(graph_->size() + 1, 0);
  for (NodeId user = 0; user < graph_->size(); ++user) {
    for (const Operand& operand : graph_->OperandsOf(user)) {
      if (operand.IsNode()) ++first_use_[operand.node];
    }
  }
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  for (NodeId user = graph_->size(); user-- > 0;) {
    llvm::ArrayRef<Operand> operands = graph_->OperandsOf(user);
    for (uint32_t index = 0; index < operands.size(); ++index) {
      if (operands[index].IsNode()) uses_[--first_use_[operands[index].node]] = {user, index};
    }
  }
}

llvm::ArrayRef<Divergence::Use> Divergence::UsesOf(NodeId id) const {
  return llvm::ArrayRef(uses_).slice(first_use_[id], first_use_[id + 1] - first_use_[id]);
}

void Divergence::FindWhereValuesVary() {
  const ControlFlow& flow = graph_->flow();
  varies_in_.resize(graph_->size());
  for (NodeId id = 0; id < graph_->size(); ++id) {
    varies_in_[id] = flow.block((*graph_)[id].block).cycle;
  }
  std::vector<BlockId> blocks;
  llvm::copy_if(flow.order(), std::back_inserter(blocks),
                [&](BlockId block) { return flow.Depth(block) > 0; });
  // Dominators come first, and so a pure node's operands come before it.
  std::ranges::sort(blocks, {}, [&](BlockId block) { return flow.block(block).dominator_in; });
  for (BlockId block : blocks) {
    for (NodeId id : graph_->NodesOf(block)) {
      if (!(*graph_)[id].is_pure) continue;
      CycleId innermost = kNoCycle;
      for (const Operand& operand : graph_->OperandsOf(id)) {
        innermost = std::max(innermost, flow.InnermostAround(varies_in_[operand.node], block));
      }
      varies_in_[id] = innermost;
    }
  }
}

void Divergence::Mark(NodeId id, Cause cause) {
  if (IsDivergent(id)) return;
  causes_[id] = cause;
  roots_[id] = cause.Next() == kNone ? id : roots_[cause.Next()];
  divergent_nodes_.push_back(id);
}

void Divergence::Spread(NodeId id, Cause cause) {
  if (scope_ == Scope::kWorkgroup || !IsAlwaysUniform((*graph_)[id].trait)) Mark(id, cause);
}

void Divergence::Drain() {
  while (branches_done_ < divergent_nodes_.size()) {
    if (values_done_ == divergent_nodes_.size()) {
      NodeId id = divergent_nodes_[branches_done_++];
      if ((*graph_)[id].kind == Node::kBranch) SpreadFromBranch(id);
      continue;
    }
    NodeId id = divergent_nodes_[values_done_++];
    for (auto [user, index] : UsesOf(id)) {
      if (scope_ == Scope::kWave && graph_->OperandsOf(user)[index].is_shared) continue;
      Spread(user,
             {(*graph_)[user].is_load ? v1::Cause::KIND_ADDRESS : v1::Cause::KIND_OPERAND, id});
    }
  }
}

void Divergence::SpreadFromBranch(NodeId branch) {
  BlockId block = (*graph_)[branch].block;
  if (!graph_->flow().IsReachable(block)) return;
  const SyncDependence::Effects& effects = sync_.Analyze(block);
  for (CycleId cycle : effects.divergent_cycles) SpreadThroughCycle(cycle, branch);
  for (CycleId cycle : effects.divergent_exits) {
    if (HasDivergentExit(cycle)) continue;
    cycles_[cycle].exit_branch = branch;
    SpreadOutOfCycle(cycle);
  }
  for (BlockId join : effects.joins) SpreadToPhis(join, branch);
}

void Divergence::SpreadToPhis(BlockId join, NodeId branch) {
  for (BlockId from : sync_.Arrivals(join)) arrives_from_[from] = true;
  for (NodeId id : graph_->NodesOf(join)) {
    if ((*graph_)[id].kind != Node::kPhi) break;
    if (IsDivergent(id)) continue;
    if (!HasSameIncoming(id)) {
      Spread(id, {.kind = v1::Cause::KIND_JOIN, .branch = branch});
    } else if (!llvm::all_equal(sync_.Arrivals(join))) {
      causes_[id] = {.kind = v1::Cause::KIND_SAME_INCOMING, .branch = branch};
    }
  }
  for (BlockId from : sync_.Arrivals(join)) arrives_from_[from] = false;
}

// Whether the edges in `arrives_from_` all bring one value. An undefined one may be taken for it.
bool Divergence::HasSameIncoming(NodeId phi) const {
  llvm::ArrayRef<Operand> operands = graph_->OperandsOf(phi);
  auto all_equal = [&](auto counts) {
    auto counted = llvm::make_filter_range(operands, counts);
    return llvm::all_of(counted,
                        [&](const Operand& one) { return one.node == counted.begin()->node; });
  };
  return all_equal([&](const Operand& operand) {
           return arrives_from_[operand.incoming] && operand.node != Operand::kUndefined;
         }) ||
         // A phi of itself and one other value is that value.
         all_equal([&](const Operand& operand) { return operand.node != phi; });
}

void Divergence::SpreadOutOfCycle(CycleId cycle) {
  for (BlockId block : graph_->flow().BlocksOf(cycle)) {
    for (NodeId id : graph_->NodesOf(block)) {
      for (auto [user, index] : UsesOf(id)) {
        if (IsDivergent(user)) continue;
        Cause cause = TemporalCause(user, graph_->OperandsOf(user)[index]);
        if (cause.cycle != kNoCycle) Spread(user, cause);
      }
    }
  }
}

void Divergence::SpreadThroughCycle(CycleId cycle, NodeId branch) {
  if (IsDivergentCycle(cycle)) return;
  for (CycleId id = cycle; id < graph_->flow().cycle(cycle).end; ++id)
    cycles_[id].entry_branch = branch;
  for (BlockId block : graph_->flow().BlocksOf(cycle)) {
    for (NodeId id : graph_->NodesOf(block)) {
      if ((*graph_)[id].IsValue()) Spread(id, {v1::Cause::KIND_IRREDUCIBLE, kNone, branch, cycle});
    }
  }
  // What is uniform in any company, such as a readfirstlane, still differs from one pass to
  // another.
  SpreadOutOfCycle(cycle);
}

}  // namespace lanewise
