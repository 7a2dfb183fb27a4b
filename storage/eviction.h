// Keeps the scratch project within its size. Each run refers to all the results that it used, so
// dropping the oldest runs drops what was least recently used.
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "storage/sources.h"

namespace lanewise::storage {

// What a row of `run_modules` or `module_functions` takes, with its indexes.
inline constexpr int64_t kReferenceBytes = 100;

// Adds to a project's size.
void Charge(Connection& db, ProjectId project, int64_t bytes);

// If `project` is over `max_bytes`, deletes old runs and what only they refer to until it is well
// under. Whatever is younger than `grace` stays, since a client may be about to use it.
void EvictOldRuns(Connection& db, ProjectId project, int64_t max_bytes, absl::Duration grace);

}  // namespace lanewise::storage
