#include "server/tracking/gate.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "proto/findings.h"
#include "proto/metrics.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using GateRule = v1::Policy::Rule;

bool Matches(const GateRule& rule, const v1::FunctionId& id, const v1::FunctionResult& function) {
  return (rule.module().empty() || MatchesPattern(rule.module(), id.module())) &&
         (rule.function().empty() || MatchesPattern(rule.function(), id.function()) ||
          MatchesShortName(rule.function(), function.demangled_name()));
}

bool Exceeds(const GateRule& rule, uint64_t before, int64_t worsening) {
  return worsening > std::max<double>(rule.allow(), before * rule.allow_percent() / 100);
}

// "Spilled VGPRs" in the middle of a sentence.
std::string InSentence(std::string label) {
  if (label.size() > 1 && absl::ascii_islower(label[1])) label[0] = absl::ascii_tolower(label[0]);
  return label;
}

bool HasUnknownLds(const v1::FunctionResult& function) {
  return function.uses_dynamic_lds() && !function.metrics().has_occupancy_with_dynamic_lds();
}

std::string JudgeMetric(const GateRule& rule, const Metric& metric,
                        const v1::FunctionResult& before, const v1::FunctionResult& after) {
  const std::string label = InSentence(metric.info().label());
  const std::optional<uint32_t> old_value = metric.Get(EffectiveMetrics(before.metrics()));
  const std::optional<uint32_t> new_value = metric.Get(EffectiveMetrics(after.metrics()));
  if (!old_value) return "";
  // A function that has been inlined everywhere is judged in its callers.
  if (!new_value && !after.entry_point() && !after.metrics().has_code_bytes()) return "";
  const bool only_a_bound = (metric.name() == "occupancy" || metric.name() == "lds_bytes") &&
                            HasUnknownLds(after) && !HasUnknownLds(before);
  const bool unbounded = metric.name() == "scratch_bytes" && after.uses_dynamic_stack() &&
                         !before.uses_dynamic_stack();
  if (!new_value || only_a_bound || unbounded)
    return absl::StrFormat("%s %d → unknown", label, *old_value);
  const int64_t rise = int64_t{*new_value} - *old_value;
  if (!Exceeds(rule, *old_value, metric.info().better() == v1::BETTER_HIGHER ? -rise : rise))
    return "";
  if (metric.name() == "waterfall_loops") return Count(rise, "new waterfall loop");
  if (metric.name() == "divergent_barriers") return Count(rise, "new divergent barrier");
  return absl::StrFormat("%s %d → %d", label, *old_value, *new_value);
}

// Empty if the check passes.
std::string JudgeCheck(const GateRule& rule, const v1::FunctionResult* before,
                       const v1::FunctionResult& after, size_t lost_scalar_loads) {
  const std::string& check = rule.check();
  if (after.has_error() || check == kNewFailure) {
    return after.has_error() && check == kNewFailure ? "fails to compile" : "";
  }
  if (!after.reached()) return "";
  const v1::Metrics& metrics = after.metrics();
  if (check == kAddedKernelSpills) {
    const uint32_t spills = metrics.spilled_sgprs() + metrics.spilled_vgprs();
    return before == nullptr && Exceeds(rule, 0, spills)
               ? "is new and spills " + Count(spills, "register")
               : "";
  }
  if (before == nullptr) return "";
  if (check == kLostScalarLoad) {
    if (!Exceeds(rule, before->metrics().scalar_loads(), lost_scalar_loads)) return "";
    return Count(lost_scalar_loads, "load") + " stopped being scalar";
  }
  if (const Metric* metric = Metric::Named(check))
    return JudgeMetric(rule, *metric, *before, after);
  const int64_t old_count = std::ranges::count(before->findings(), check, &v1::Finding::rule);
  const int64_t rise = std::ranges::count(after.findings(), check, &v1::Finding::rule) - old_count;
  return Exceeds(rule, old_count, rise) ? Count(rise, "new " + check + " finding") : "";
}

}  // namespace

absl::Status CheckPolicy(const v1::Policy& policy) {
  for (const GateRule& rule : policy.rules()) {
    const std::string& check = rule.check();
    const Metric* metric = Metric::Named(check);
    auto invalid = [&](const char* why) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the gate's rule for \"%s\": %s", check, why));
    };
    if (!(rule.allow_percent() >= 0)) return invalid("allow_percent is negative");
    if (check == "occupancy_with_dynamic_lds" || check == "lds_bytes_with_dynamic") {
      return invalid("occupancy and lds_bytes include dynamic LDS here, so use those");
    }
    if (metric != nullptr && metric->info().better() == v1::BETTER_UNSPECIFIED) {
      return invalid("neither direction of that metric is better");
    }
    if (metric == nullptr && !CheckFindingRule(check).ok() && check != kLostScalarLoad &&
        check != kAddedKernelSpills && check != kNewFailure) {
      return invalid(
          "that is no metric or finding, nor lost-scalar-load, added-kernel-spills or new-failure");
    }
  }
  return absl::OkStatus();
}

Gate::Gate(const v1::Policy& policy) {
  for (const char* check :
       {kNewFailure, "occupancy", "spilled_sgprs", "spilled_vgprs", "scratch_bytes",
        "waterfall_loops", "divergent_barriers", kLostScalarLoad, kAddedKernelSpills}) {
    rules_.emplace_back().set_check(check);
  }
  rules_.insert(rules_.end(), policy.rules().begin(), policy.rules().end());
  for (const GateRule& rule : rules_) {
    if (std::ranges::count(checks_, rule.check()) == 0) checks_.push_back(rule.check());
  }
}

std::vector<v1::Violation> Gate::Judge(const v1::FunctionId& id, const v1::FunctionResult* before,
                                       const v1::FunctionResult& after,
                                       size_t lost_scalar_loads) const {
  std::vector<v1::Violation> violations;
  for (const std::string& check : checks_) {
    auto rule = std::find_if(rules_.rbegin(), rules_.rend(), [&](const GateRule& each) {
      return each.check() == check && Matches(each, id, after);
    });
    if (rule == rules_.rend() || rule->ignore()) continue;
    std::string message = JudgeCheck(*rule, before, after, lost_scalar_loads);
    if (message.empty()) continue;
    violations.emplace_back().set_check(check);
    violations.back().set_message(std::move(message));
  }
  return violations;
}

}  // namespace lanewise
