// Tells, for any run, whether a recorded regression is in it.
#pragma once

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "server/tracking/timeline.h"
#include "storage/regressions.h"

namespace lanewise {

class Symptom {
 public:
  Symptom(storage::Connection& db, const Timeline& timeline,
          const storage::RegressionRecord& record);

  // None if the run cannot tell.
  std::optional<bool> In(const Timeline::Run& run) const;
  // 0 if the run lacks the function.
  storage::FunctionResultId ResultIn(storage::RunId run) const;

 private:
  bool FailsCheck(const Timeline::Run& run, v1::FunctionResult now) const;

  storage::Connection& db_;
  const Timeline& timeline_;
  const storage::RegressionRecord& record_;
  storage::Configuration configuration_;
  absl::flat_hash_map<storage::RunId, storage::Sighting> sightings_;
};

}  // namespace lanewise
