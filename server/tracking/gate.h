// The rules by which a change to a function is a regression.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

inline constexpr char kLostScalarLoad[] = "lost-scalar-load";
inline constexpr char kAddedKernelSpills[] = "added-kernel-spills";
inline constexpr char kNewFailure[] = "new-failure";

// Fails for a check that does not exist, so that a misspelt rule cannot pass for one.
absl::Status CheckPolicy(const v1::Policy& policy);

class Gate {
 public:
  explicit Gate(const v1::Policy& policy);

  // `before` is null for a function that was added or did not compile. The violations have no
  // causes yet. A module that failed as a whole is a function with only an error.
  std::vector<v1::Violation> Judge(const v1::FunctionId& id, const v1::FunctionResult* before,
                                   const v1::FunctionResult& after, size_t lost_scalar_loads) const;

 private:
  std::vector<v1::Policy::Rule> rules_;  // The defaults first.
  std::vector<std::string> checks_;      // Those that some rule names.
};

}  // namespace lanewise
