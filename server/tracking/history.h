// A function's figures, or a project's totals, along a branch.
#pragma once

#include "absl/status/statusor.h"
#include "lanewise/v1/history.pb.h"
#include "server/tracking/timeline.h"
#include "storage/query.h"

namespace lanewise {

// `request.project` is not read.
absl::StatusOr<v1::History> ReadHistory(storage::Connection& db, const Timeline& timeline,
                                        const v1::HistoryRequest& request);

// The functions of `run` that `id` can mean, of which there is at least one. Fails with NOT_FOUND.
absl::StatusOr<std::vector<storage::NamedFunction>> LookUpFunction(
    storage::Connection& db, storage::RunId run, v1::FunctionId id,
    const v1::ConfigurationFilter& filter);

}  // namespace lanewise
