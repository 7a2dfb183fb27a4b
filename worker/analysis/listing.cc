#include "worker/analysis/listing.h"

#include <algorithm>

#include "llvm/ADT/MapVector.h"
#include "proto/findings.h"

namespace lanewise {
namespace {

constexpr size_t kMaxRootCauses = 8;

v1::Uniformity Verdict(bool is_divergent) {
  return is_divergent ? v1::UNIFORMITY_DIVERGENT : v1::UNIFORMITY_UNIFORM;
}

bool IsLaneMask(const Snapshot& snapshot, NodeId id) {
  return snapshot.graph()[id].is_boolean && snapshot.divergence().IsDivergent(id);
}

void WriteCause(const Snapshot& snapshot, NodeId id, v1::Value& value) {
  const Cause cause = snapshot.divergence().CauseOf(id);
  if (cause.kind == v1::Cause::KIND_UNSPECIFIED) return;
  v1::Cause& written = *value.mutable_cause();
  written.set_kind(cause.kind);
  if (cause.operand != kNone) written.set_operand(snapshot.Name(cause.operand));
  if (cause.branch != kNone) written.set_branch(snapshot.Name(cause.branch));
  if (cause.cycle != kNoCycle) written.set_cycle(snapshot.CycleName(cause.cycle));
  if (cause.kind == v1::Cause::KIND_SOURCE || cause.kind == v1::Cause::KIND_ALWAYS_UNIFORM) {
    written.set_detail(ClauseFor(snapshot.graph()[id].trait, snapshot.Operation(id)));
  }
}

}  // namespace

void ListValues(const Snapshot& snapshot, v1::FunctionResult& result) {
  const Graph& graph = snapshot.graph();
  result.set_listed_stage(snapshot.stage());
  std::vector<std::string> texts = snapshot.Texts();
  llvm::ArrayRef<Disagreement> disagreements = snapshot.disagreements();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.kind == Node::kEffect) continue;
    v1::Value& value = node.IsValue() ? *result.add_values() : *result.add_branches();
    value.set_name(snapshot.Name(id));
    value.set_uniformity(Verdict(snapshot.divergence().IsDivergent(id)));
    value.set_compiler_uniformity(Verdict(node.compiler_divergent));
    value.set_text(std::move(texts[id]));
    if (node.kind != Node::kArgument) value.set_block(snapshot.BlockName(node.block));
    SetSite(snapshot.Site(id), value);
    WriteCause(snapshot, id, value);
    if (IsLaneMask(snapshot, id)) value.set_lane_mask(true);
    if (!disagreements.empty() && disagreements.front().node == id) {
      value.set_disagreement(disagreements.front().kind);
      disagreements = disagreements.drop_front();
    }
  }
}

v1::StageCounts CountValues(const Snapshot& snapshot) {
  v1::StageCounts counts;
  counts.set_stage(snapshot.stage());
  for (NodeId id = 0; id < snapshot.graph().size(); ++id) {
    const Node& node = snapshot.graph()[id];
    if (node.IsValue()) {
      counts.set_values(counts.values() + 1);
      counts.set_divergent_values(counts.divergent_values() + node.compiler_divergent);
      counts.set_lane_masks(counts.lane_masks() + IsLaneMask(snapshot, id));
    } else if (node.kind == Node::kBranch) {
      counts.set_branches(counts.branches() + 1);
      counts.set_divergent_branches(counts.divergent_branches() + node.compiler_divergent);
    }
  }
  counts.set_disagreements(snapshot.disagreements().size());
  return counts;
}

void RankRootCauses(const Snapshot& snapshot, v1::FunctionResult& result) {
  llvm::MapVector<NodeId, v1::RootCause> roots;
  for (NodeId id : snapshot.divergence().divergent_nodes()) {
    const Node& node = snapshot.graph()[id];
    v1::RootCause& root = roots[snapshot.divergence().RootOf(id)];
    root.set_values(root.values() + node.IsValue());
    root.set_branches(root.branches() + (node.kind == Node::kBranch));
    root.set_loads(root.loads() + node.is_load);
  }
  auto ranked = roots.takeVector();
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& each) { return Reach(each.second); });
  ranked.truncate(std::min(ranked.size(), kMaxRootCauses));
  for (auto& [source, root] : ranked) {
    *root.mutable_source() = snapshot.ReferToSource(source);
    *result.add_root_causes() = std::move(root);
  }
}

}  // namespace lanewise
