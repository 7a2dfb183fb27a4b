#include "worker/analysis/disagreements.h"

#include <algorithm>

#include "llvm/ADT/DenseMap.h"

namespace lanewise {
namespace {

v1::Disagreement WhyLlvmSaysUniform(const Node& node, const Cause& cause) {
  if (node.is_in_sgprs) return v1::DISAGREEMENT_LANE_MASK;
  switch (cause.kind) {
    case v1::Cause::KIND_SOURCE:
      return v1::DISAGREEMENT_MISSED_SOURCE;
    case v1::Cause::KIND_JOIN:
      return v1::DISAGREEMENT_MISSED_JOIN;
    case v1::Cause::KIND_TEMPORAL:
      return v1::DISAGREEMENT_MISSED_TEMPORAL;
    case v1::Cause::KIND_IRREDUCIBLE:
      return v1::DISAGREEMENT_MISSED_IRREDUCIBLE;
    default:
      return v1::DISAGREEMENT_MISSED_OPERAND;
  }
}

// Unspecified if nothing about the node itself explains it.
v1::Disagreement WhyLlvmSaysDivergent(const Node& node, const Cause& cause) {
  if (node.trait == Trait::kWaveReduction) return v1::DISAGREEMENT_WAVE_REDUCTION;
  if (node.trait == Trait::kReadsVgpr) return v1::DISAGREEMENT_VGPR_OPERAND;
  if (node.trait == Trait::kIfFlag || node.trait == Trait::kSavedMask) {
    return v1::DISAGREEMENT_IF_RESULT;
  }
  if (cause.kind == v1::Cause::KIND_INVARIANT) return v1::DISAGREEMENT_INVARIANT;
  if (cause.kind == v1::Cause::KIND_SAME_INCOMING) return v1::DISAGREEMENT_SAME_INCOMING;
  return v1::DISAGREEMENT_UNSPECIFIED;
}

void AddUnsafe(const Graph& graph, const Divergence& divergence, std::vector<Disagreement>& found) {
  llvm::DenseMap<NodeId, size_t> indices;
  for (NodeId id : divergence.divergent_nodes()) {
    const Node& node = graph[id];
    if (node.compiler_divergent || node.kind == Node::kEffect) continue;
    const Cause cause = divergence.CauseOf(id);
    Disagreement entry{id, id, WhyLlvmSaysUniform(node, cause)};
    if (cause.Next() != kNone && !node.is_in_sgprs && indices.contains(cause.Next())) {
      entry = found[indices[cause.Next()]];
      entry.node = id;
    }
    indices[id] = found.size();
    found.push_back(entry);
  }
}

// Grants LLVM each mistake that has a known kind, and sees how far that spreads.
void AddMissed(const Graph& graph, const Divergence& divergence, std::vector<Disagreement>& found) {
  std::vector<NodeId> missed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].compiler_divergent && !divergence.IsDivergent(id)) missed.push_back(id);
  }
  if (missed.empty()) return;

  Divergence granted = divergence;
  llvm::DenseMap<NodeId, v1::Disagreement> kinds;
  for (size_t known = kNone; std::exchange(known, kinds.size()) != kinds.size();) {
    for (NodeId id : missed) {
      if (granted.IsDivergent(id)) continue;
      if (v1::Disagreement kind = WhyLlvmSaysDivergent(graph[id], granted.CauseOf(id))) {
        kinds[id] = kind;
        granted.AssumeDivergent(id);
      }
    }
  }
  for (NodeId id : missed) {
    NodeId first = granted.IsDivergent(id) ? granted.RootOf(id) : id;
    found.push_back({id, first, kinds.lookup(first)});
  }
}

}  // namespace

std::vector<Disagreement> FindDisagreements(const Graph& graph, const Divergence& divergence) {
  std::vector<Disagreement> found;
  AddUnsafe(graph, divergence, found);
  AddMissed(graph, divergence, found);
  std::ranges::sort(found, {}, &Disagreement::node);
  return found;
}

}  // namespace lanewise
