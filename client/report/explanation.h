// Answers "why is this divergent?" from a function's listing.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/report/style.h"
#include "lanewise/v1/report.pb.h"

namespace lanewise {

// Explains the value, or else the branch, with this name in each of the module's functions that has
// it. The "%" may be left out.
absl::StatusOr<v1::Explanations> ExplainValue(const v1::ModuleResult& module, std::string name);

// Explains what a source line computes. `file` may be the end of a path. A value that is already in
// the chain of another on that line is left out, and so is one that is plainly uniform.
absl::StatusOr<v1::Explanations> ExplainLine(const v1::ModuleResult& module, std::string_view file,
                                             uint32_t line);

std::string ExplanationText(const v1::Explanation& explanation, const Style& style);

// What became of a load, such as "becomes a scalar load".
std::string LoadText(const v1::Load& load);

// The cause of a verdict in words, such as "operand %row is divergent". Empty if it has none.
std::string CauseText(const v1::Cause& cause);

}  // namespace lanewise
