// Walks over the call graph of a plan, in which a function is its place in the module.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lanewise {

// For each node, the nodes that it has an edge to.
using Graph = std::vector<std::vector<uint32_t>>;

// The roots and all that they reach, in ascending order.
std::vector<uint32_t> Reachable(const Graph& graph, std::span<const uint32_t> roots);

Graph Reversed(const Graph& graph);

// The nodes that reach no cycle, each after all those that it has an edge to.
std::vector<uint32_t> CalleesFirst(const Graph& graph);

}  // namespace lanewise
