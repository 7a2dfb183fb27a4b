// Writes a snapshot's verdicts into a result.
#pragma once

#include "lanewise/v1/report.pb.h"
#include "worker/analysis/snapshot.h"

namespace lanewise {

// Fills `values` and `branches`.
void ListValues(const Snapshot& snapshot, v1::FunctionResult& result);

v1::StageCounts CountValues(const Snapshot& snapshot);

// Fills `root_causes`.
void RankRootCauses(const Snapshot& snapshot, v1::FunctionResult& result);

}  // namespace lanewise
