// The regressions that have been recorded on a project's main branch.
#pragma once

#include <optional>
#include <vector>

#include "lanewise/v1/history.pb.h"
#include "storage/runs.h"

namespace lanewise::storage {

struct RegressionRecord {
  // Its state follows from the rest, and its runs are given even if they have been deleted.
  v1::Regression regression;
  std::optional<RunId> fixed_run;
  v1::FunctionResult good;  // The function's summary before it; empty if it was added.
};

// The latest first.
std::vector<RegressionRecord> ListRegressions(Connection& db, ProjectId project);

// Adds it if its id is 0, and returns the id.
int64_t PutRegression(Connection& db, ProjectId project, const RegressionRecord& record);
void DeleteRegression(Connection& db, int64_t id);

// Notes that `run`'s regressions against `before` are recorded; 0 means that nothing is before it.
void MarkTracked(Connection& db, RunId run, RunId before);

}  // namespace lanewise::storage
