// Compares two runs.
//
// Its cost follows what changed. Modules with the same result add only their stored totals, and
// functions with the same result only their summary. Bulky fields are read for the functions that
// fail the gate or may have lost a scalar load, and for those listed if the request asks.
#pragma once

#include "absl/status/statusor.h"
#include "lanewise/v1/comparison.pb.h"
#include "server/tracking/timeline.h"

namespace lanewise {

// `request.project` is not read.
absl::StatusOr<v1::Comparison> CompareRuns(storage::Connection& db, const Timeline& timeline,
                                           const v1::CompareRequest& request);

}  // namespace lanewise
