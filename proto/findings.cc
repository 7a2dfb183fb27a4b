#include "proto/findings.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace lanewise {
namespace {

// In the order of Rule.
constexpr auto kRuleNames = std::to_array<std::string_view>(
    {"divergent-scalar-operand", "divergent-barrier", "waterfall-loop", "spill",
     "wave-dependent-barrier", "unsafe-uniform", "uniform-load-not-scalar", "temporal-divergence",
     "missed-uniform", "selector-fallback"});

// A rule from a newer version comes after all of these.
Rule RuleOf(const v1::Finding& finding) {
  return static_cast<Rule>(std::ranges::find(kRuleNames, finding.rule()) - kRuleNames.begin());
}

auto SortKey(const v1::Finding& finding) {
  const Rule rule = RuleOf(finding);
  // No scalar load can read LDS, so there is less to gain from a look at such a load.
  const bool is_unavoidable = rule == Rule::kUniformLoadNotScalar &&
                              finding.load_reason() == v1::Load::REASON_ADDRESS_SPACE;
  return std::tuple(!RisksWrongResult(finding), -int64_t{finding.loop_depth()}, is_unavoidable,
                    rule);
}

}  // namespace

std::string_view RuleName(Rule rule) { return kRuleNames[static_cast<size_t>(rule)]; }

absl::Status CheckFindingRule(std::string_view name) {
  if (std::ranges::count(kRuleNames, name) != 0) return absl::OkStatus();
  std::string message = "there is no finding \"" + std::string(name) + "\"; there are";
  for (std::string_view rule : kRuleNames)
    message.append(rule == kRuleNames.front() ? " " : ", ").append(rule);
  return absl::InvalidArgumentError(message);
}

bool RisksWrongResult(const v1::Finding& finding) {
  return RuleOf(finding) <= Rule::kDivergentBarrier;
}

bool IsCostlier(const v1::Finding& left, const v1::Finding& right) {
  return SortKey(left) < SortKey(right);
}

}  // namespace lanewise
