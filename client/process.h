// Runs another program, without a shell. Not installed.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace lanewise {

// Gives its standard output if it succeeds. Otherwise the error has its standard error, or is
// NOT_FOUND if there is no such program. If `shown`, both go to our standard error instead.
absl::StatusOr<std::string> OutputOf(std::vector<std::string> command, bool shown = false);

}  // namespace lanewise
