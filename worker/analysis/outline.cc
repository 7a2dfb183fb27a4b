#include "worker/analysis/outline.h"

#include "worker/analysis/isa_links.h"
#include "worker/analysis/sync_dependence.h"

namespace lanewise {
namespace {

constexpr int kMaxJoinedBranches = 8;

void AddBlocks(const Snapshot& snapshot, v1::Outline& outline) {
  const ControlFlow& flow = snapshot.graph().flow();
  for (BlockId id = 0; id < flow.block_count(); ++id) {
    v1::Outline::Block& block = *outline.add_blocks();
    block.set_name(snapshot.BlockName(id));
    for (BlockId successor : flow.block(id).successors) block.add_successors(successor);
    const CycleId cycle = flow.block(id).cycle;
    if (cycle == kNoCycle) continue;
    block.set_cycle_header(flow.cycle(cycle).header);
    block.set_cycle_depth(flow.cycle(cycle).depth);
    block.set_irreducible(!flow.cycle(cycle).reducible);
    block.set_divergent_exit(snapshot.divergence().HasDivergentExit(cycle));
  }
}

void AddInstructions(const Snapshot& snapshot, v1::Outline& outline) {
  std::vector<std::string> texts = snapshot.Texts();
  uint32_t values = 0;
  uint32_t branches = 0;
  for (NodeId id = 0; id < snapshot.graph().size(); ++id) {
    const Node& node = snapshot.graph()[id];
    v1::Outline::Instruction& instruction =
        node.kind == Node::kArgument ? *outline.add_arguments()
                                     : *outline.mutable_blocks(node.block)->add_instructions();
    if (node.IsValue()) {
      instruction.set_value(values++);
    } else if (node.kind == Node::kBranch) {
      instruction.set_branch(branches++);
    } else {
      instruction.set_text(std::move(texts[id]));
      SetSite(snapshot.Site(id), instruction);
    }
    instruction.set_link(snapshot.stage() == v1::STAGE_INPUT ? LinkOfInput(id) : snapshot.Link(id));
  }
}

void MarkJoins(const Snapshot& snapshot, v1::Outline& outline) {
  const Graph& graph = snapshot.graph();
  SyncDependence sync(graph.flow());
  for (NodeId id : snapshot.divergence().divergent_nodes()) {
    const Node& node = graph[id];
    if (node.kind != Node::kBranch || !graph.flow().IsReachable(node.block)) continue;
    for (BlockId join : sync.Analyze(node.block).joins) {
      auto& joined = *outline.mutable_blocks(join)->mutable_joined_branches();
      if (joined.size() < kMaxJoinedBranches) joined.Add(node.block);
    }
  }
}

}  // namespace

v1::Outline MakeOutline(const Snapshot& snapshot) {
  v1::Outline outline;
  AddBlocks(snapshot, outline);
  AddInstructions(snapshot, outline);
  MarkJoins(snapshot, outline);
  return outline;
}

}  // namespace lanewise
