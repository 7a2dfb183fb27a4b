#include "server/partition.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_set.h"

namespace lanewise {
namespace {

// Parsing an instruction takes about a fiftieth of the time that compiling it does.
constexpr uint64_t kParsesPerCompile = 50;
// What it takes to start an engine and warm it up, in instructions compiled.
constexpr uint64_t kStartCost = 150;

struct Root {
  std::vector<uint32_t> reach;
  uint64_t cost = 0;
};

struct Group {
  std::vector<uint32_t> wanted;
  absl::flat_hash_set<uint32_t> kept;
  uint64_t cost = 0;
};

uint64_t Sum(std::span<const uint32_t> functions, std::span<const uint64_t> costs) {
  uint64_t sum = 0;
  for (uint32_t function : functions) sum += costs[function];
  return sum;
}

// The wanted functions that no other calls, the most costly first. The rest come with them.
std::vector<Root> FindRoots(const Graph& callees, std::span<const uint64_t> costs,
                            std::span<const uint32_t> wanted) {
  std::vector<uint32_t> called;
  for (uint32_t function : wanted) {
    called.insert(called.end(), callees[function].begin(), callees[function].end());
  }
  called = Reachable(callees, called);
  std::vector<Root> roots;
  for (const uint32_t& function : wanted) {
    if (std::ranges::binary_search(called, function)) continue;
    Root& root = roots.emplace_back(Root{.reach = Reachable(callees, {&function, 1})});
    root.cost = Sum(root.reach, costs);
  }
  std::ranges::stable_sort(roots, std::greater(), &Root::cost);
  return roots;
}

// Gives each root to the group that then ends first. What it adds there counts twice, to draw it
// to a group that has its callees already.
std::vector<Group> Pack(std::span<const Root> roots, size_t count, std::span<const uint64_t> costs,
                        std::span<const uint32_t> wanted) {
  std::vector<Group> groups(count);
  absl::flat_hash_set<uint32_t> unplaced(wanted.begin(), wanted.end());
  for (const Root& root : roots) {
    auto added = [&](const Group& group) {
      uint64_t cost = 0;
      for (uint32_t function : root.reach)
        cost += group.kept.contains(function) ? 0 : costs[function];
      return cost;
    };
    Group& best = *std::ranges::min_element(
        groups, {}, [&](const Group& group) { return group.cost + (2 * added(group)); });
    best.cost += added(best);
    for (uint32_t function : root.reach) {
      best.kept.insert(function);
      if (unplaced.erase(function) != 0) best.wanted.push_back(function);
    }
  }
  return groups;
}

}  // namespace

std::vector<std::vector<uint32_t>> Partition(const Graph& callees, std::span<const uint64_t> costs,
                                             std::span<const uint32_t> wanted, Load load) {
  std::vector<std::vector<uint32_t>> parts = {{wanted.begin(), wanted.end()}};
  const uint64_t whole = Sum(Reachable(callees, wanted), costs);
  const uint64_t share = (whole + load.backlog) / std::max(load.workers, 1);
  if (whole <= share) return parts;

  const std::vector<Root> roots = FindRoots(callees, costs, wanted);
  const uint64_t overhead =
      kStartCost + (std::accumulate(costs.begin(), costs.end(), uint64_t{0}) / kParsesPerCompile);
  const size_t count = std::min<uint64_t>({roots.size(), static_cast<uint64_t>(load.workers),
                                           (whole + share - 1) / std::max(share, overhead)});
  if (count < 2) return parts;

  std::vector<Group> groups = Pack(roots, count, costs, wanted);
  std::ranges::stable_sort(groups, std::greater(), &Group::cost);
  uint64_t total = load.backlog;
  for (const Group& group : groups) total += group.cost + overhead;
  if (std::max(groups.front().cost + overhead, total / load.workers) >= whole) return parts;

  parts.clear();
  for (Group& group : groups) {
    std::ranges::sort(group.wanted);
    if (!group.wanted.empty()) parts.push_back(std::move(group.wanted));
  }
  return parts;
}

}  // namespace lanewise
