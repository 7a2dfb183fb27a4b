// The part of a comparison that goes function by function.
#pragma once

#include <span>

#include "lanewise/v1/comparison.pb.h"
#include "server/tracking/gate.h"
#include "server/tracking/pairing.h"

namespace lanewise {

// Fills in the counts, totals and functions of `comparison`. Returns whether there was anything to
// compare: a function that is on both sides, or in a module that is, and compiled on at least one.
bool CompareModules(storage::Connection& db, std::span<const ModulePair> pairs, const Gate& gate,
                    const v1::CompareRequest& request, v1::Comparison& comparison);

}  // namespace lanewise
