#include "worker/analysis/lane_mask_merges.h"

namespace lanewise {
namespace {

// The structurizer calls its blocks Flow, Flow1 and so on.
bool IsFlowBlock(std::string_view name) {
  constexpr std::string_view kPrefix = "%Flow";
  return name.starts_with(kPrefix) &&
         name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

}  // namespace

void ListLaneMaskMerges(const Snapshot& selected, v1::FunctionResult& result) {
  const Graph& graph = selected.graph();
  const Divergence& divergence = selected.divergence();
  auto add = [&](v1::LaneMaskMerge::Kind kind, NodeId value, BlockId block) {
    v1::LaneMaskMerge& merge = *result.add_lane_mask_merges();
    merge.set_kind(kind);
    *merge.mutable_value() = selected.Refer(value);
    merge.set_block(selected.BlockName(block));
  };

  std::vector<bool> leaves_loop(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (const Operand& operand : graph.OperandsOf(id)) {
      if (!operand.IsNode() || !graph[operand.node].is_boolean || leaves_loop[operand.node] ||
          divergence.TemporalCause(id, operand).cycle == kNoCycle) {
        continue;
      }
      leaves_loop[operand.node] = true;
      add(v1::LaneMaskMerge::KIND_LOOP_EXIT, operand.node, node.block);
    }
    if (node.kind == Node::kPhi && node.is_boolean && divergence.IsDivergent(id) &&
        graph.OperandsOf(id).size() > 1) {
      add(IsFlowBlock(selected.BlockName(node.block)) ? v1::LaneMaskMerge::KIND_FLOW_BLOCK
                                                      : v1::LaneMaskMerge::KIND_PHI,
          id, node.block);
    }
  }
  result.mutable_metrics()->set_lane_mask_merges(result.lane_mask_merges_size());
}

}  // namespace lanewise
