// Writes a snapshot's instructions and control flow into a result.
#pragma once

#include "lanewise/v1/analysis.pb.h"
#include "worker/analysis/snapshot.h"

namespace lanewise {

// Its indices are those of the lists that ListValues() makes of the same snapshot.
v1::Outline MakeOutline(const Snapshot& snapshot);

}  // namespace lanewise
