// Checks what clients send, in one place, and brings it to the form that the rest relies on.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lanewise/v1/service.pb.h"

namespace lanewise {

absl::Status CheckProjectName(const std::string& name);

// Checks all but a module's content, and returns it without content. Options that mean the same
// come out the same.
absl::StatusOr<v1::Module> NormalizeModule(const v1::Module& module);

absl::Status CheckOrigin(const v1::Origin& origin);

// Fills in the limits that are not set. It is an error to ask for more than `allowed`.
absl::StatusOr<v1::Limits> NormalizeLimits(const v1::Limits& asked, const v1::Limits& allowed);

}  // namespace lanewise
