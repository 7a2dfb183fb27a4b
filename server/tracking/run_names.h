// Which run a `RunRef` means. A commit may have several: from the jobs of a matrix, from reruns,
// and from people's desks.
#pragma once

#include "absl/status/statusor.h"
#include "server/tracking/timeline.h"

namespace lanewise {

// The run whose id is `name`, or null.
const Timeline::Run* RunWithId(const Timeline& timeline, const std::string& name);

// Prefers a run that can be compared with `other`, if that is given. Fails with NOT_FOUND.
absl::StatusOr<const Timeline::Run*> ResolveRun(const Timeline& timeline, const v1::RunRef& ref,
                                                const Timeline::Run* other = nullptr);

// The same, but a branch means its latest complete run that passes the filter, if it has one.
absl::StatusOr<const Timeline::Run*> ResolveCompleteRun(const Timeline& timeline,
                                                        const v1::RunRef& ref);

}  // namespace lanewise
