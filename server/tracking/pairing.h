// Pairs the modules of two runs.
#pragma once

#include <span>
#include <vector>

#include "storage/catalog.h"

namespace lanewise {

// One side is null for a module that was added or removed.
struct ModulePair {
  const storage::RunModule* before = nullptr;
  const storage::RunModule* after = nullptr;
};

struct PairingRules {
  bool across_toolchains = false;
  bool across_selectors = false;
  bool ignore_target = false;
};

// In the order of `after`, and then the removed.
std::vector<ModulePair> PairModules(std::span<const storage::RunModule> before,
                                    std::span<const storage::RunModule> after, PairingRules rules);

}  // namespace lanewise
