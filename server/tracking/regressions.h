// Records the regressions of a project's main branch.
//
// Each complete run on the branch is compared with the one before it. Runs come in any order, so a
// new one can fall between two that were compared. Their regressions are then found again in the
// two shorter steps, and keep their ids and notes. A run remembers what it was compared with, so
// the next call makes up for one that was missed.
#pragma once

#include <set>
#include <string>

#include "absl/status/status.h"
#include "storage/database.h"
#include "storage/runs.h"

namespace lanewise {

// Brings the project's record up to date. It is quick if nothing is new.
absl::Status TrackRegressions(storage::Database& database, const std::string& project);

// The same, as if the runs that have just been deleted by name had never been submitted.
absl::Status TrackWithout(storage::Connection& db, const std::string& project,
                          std::set<storage::RunId> withdrawn);

}  // namespace lanewise
