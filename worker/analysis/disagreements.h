// Sorts the differences between our verdicts and LLVM's into kinds.
#pragma once

#include <vector>

#include "lanewise/v1/analysis.pb.h"
#include "worker/analysis/divergence.h"
#include "worker/analysis/graph.h"

namespace lanewise {

struct Disagreement {
  NodeId node;
  NodeId first;  // Where it began: `node` itself, or a node from which `node` inherits it.
  v1::Disagreement kind;
};

// One entry for each value and branch whose verdicts differ, in the order of the nodes.
std::vector<Disagreement> FindDisagreements(const Graph& graph, const Divergence& divergence);

}  // namespace lanewise
