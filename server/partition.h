// Groups the functions that a module needs compiled into tasks.
//
// Splitting is not free: each task parses the module again, and compiles again the callees that it
// shares with another. So a module is split only if that makes all the work at hand end sooner.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "proto/graph.h"

namespace lanewise {

struct Load {
  int workers = 1;
  uint64_t backlog = 0;  // The cost of all other work, queued or running.
};

// Each of `wanted` is in exactly one group. `costs` has an entry for each node of `callees`.
std::vector<std::vector<uint32_t>> Partition(const Graph& callees, std::span<const uint64_t> costs,
                                             std::span<const uint32_t> wanted, Load load);

}  // namespace lanewise
