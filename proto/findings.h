// The rules of findings, and the order in which findings and sources are reported.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "lanewise/v1/analysis.pb.h"

namespace lanewise {

// From the most costly to the least.
enum class Rule : uint8_t {
  kDivergentScalarOperand,
  kDivergentBarrier,
  kWaterfallLoop,
  kSpill,
  kWaveDependentBarrier,
  kUnsafeUniform,
  kUniformLoadNotScalar,
  kTemporalDivergence,
  kMissedUniform,
  kSelectorFallback,
};

// What `Finding.rule` holds, such as "waterfall-loop".
std::string_view RuleName(Rule rule);

// Fails, listing the rules, if `name` is not one.
absl::Status CheckFindingRule(std::string_view name);

// Whether the code may hang or compute the wrong thing, and not just be slow.
bool RisksWrongResult(const v1::Finding& finding);

// Puts first what risks a wrong result, then deeper loops, and then goes by rule.
bool IsCostlier(const v1::Finding& left, const v1::Finding& right);

// What sources are ranked by. A load counts twice, since it is also a value.
inline uint64_t Reach(const v1::RootCause& root) {
  return uint64_t{root.values()} + root.branches() + root.loads();
}

}  // namespace lanewise
