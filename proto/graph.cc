#include "proto/graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace lanewise {

std::vector<uint32_t> Reachable(const Graph& graph, std::span<const uint32_t> roots) {
  absl::flat_hash_set<uint32_t> seen(roots.begin(), roots.end());
  std::vector<uint32_t> found(seen.begin(), seen.end());
  for (size_t i = 0; i < found.size(); ++i) {
    for (uint32_t next : graph[found[i]]) {
      if (seen.insert(next).second) found.push_back(next);
    }
  }
  std::ranges::sort(found);
  return found;
}

Graph Reversed(const Graph& graph) {
  Graph reversed(graph.size());
  for (uint32_t from = 0; from < graph.size(); ++from) {
    for (uint32_t to : graph[from]) reversed[to].push_back(from);
  }
  return reversed;
}

std::vector<uint32_t> CalleesFirst(const Graph& graph) {
  const Graph callers = Reversed(graph);
  std::vector<size_t> waiting(graph.size());
  std::vector<uint32_t> order;
  for (uint32_t node = 0; node < graph.size(); ++node) {
    waiting[node] = graph[node].size();
    if (waiting[node] == 0) order.push_back(node);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (uint32_t caller : callers[order[i]]) {
      if (--waiting[caller] == 0) order.push_back(caller);
    }
  }
  return order;
}

}  // namespace lanewise
