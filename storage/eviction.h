// Deleting runs, and what only they refer to.
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "storage/sources.h"

namespace lanewise::storage {

// What a row of `run_modules` or `module_functions` takes, with its indexes.
inline constexpr int64_t kReferenceBytes = 50;

// Adds to a project's size.
void Charge(Connection& db, ProjectId project, int64_t bytes);
int64_t ProjectBytes(Connection& db, ProjectId project);

void DeleteRun(Connection& db, ProjectId project, int64_t run);

// Deletes what no run refers to. A source or a function's result that no run has yet referred to
// stays until it is older than `grace`, since one may be about to.
void CollectGarbage(Connection& db, ProjectId project, absl::Duration grace);

// Keeps a scratch project within its size: if it is over `max_bytes`, deletes runs older than
// `grace` until it is well under. Each run refers to all the results that it used, so dropping the
// oldest runs drops what was least recently used.
void EvictOldRuns(Connection& db, ProjectId project, int64_t max_bytes, absl::Duration grace);

}  // namespace lanewise::storage
