// Says why a function fails the gate.
#pragma once

#include "lanewise/v1/comparison.pb.h"
#include "server/tracking/value_changes.h"

namespace lanewise {

// Gives each violation of `change` its cause, and writes the headline. `before` and `values` are
// null if there is no earlier version. The findings and flips of `change` must be filled in.
void ExplainViolations(const v1::FunctionResult* before, const v1::FunctionResult& after,
                       const ValueChanges* values, v1::FunctionChange& change);

// "WHAT, because CAUSE (FILE:LINE)".
std::string Sentence(std::string what, const v1::Violation& why);

}  // namespace lanewise
