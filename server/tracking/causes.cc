#include "server/tracking/causes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "proto/findings.h"
#include "proto/metrics.h"
#include "server/tracking/gate.h"

namespace lanewise {
namespace {

std::string Short(const v1::Reference& source) {
  return std::string(absl::StripPrefix(source.description(), "llvm.amdgcn."));
}

void Blame(v1::Violation& violation, const std::string& value, const v1::Location& location,
           std::string cause) {
  violation.set_value(value);
  if (location.line() != 0) *violation.mutable_location() = location;
  violation.set_cause(std::move(cause));
}

class Explainer {
 public:
  Explainer(const v1::FunctionResult* before, const v1::FunctionResult& after,
            const ValueChanges* values, const v1::FunctionChange& change)
      : before_(before), after_(after), values_(values), change_(change) {}

  void Explain(v1::Violation& violation) const {
    const std::string& check = violation.check();
    if (check == kNewFailure) return violation.set_cause(after_.error().message());
    if (check == kLostScalarLoad) return ExplainLoad(violation);
    if (check == kAddedKernelSpills) return ExplainFinding(violation, RuleName(Rule::kSpill));
    if (check == "waterfall_loops")
      return ExplainFinding(violation, RuleName(Rule::kWaterfallLoop));
    if (check == "divergent_barriers")
      return ExplainFinding(violation, RuleName(Rule::kDivergentBarrier));
    if (Metric::Named(check) == nullptr) return ExplainFinding(violation, check);
    if (violation.message().ends_with("unknown")) return ExplainUnknown(violation);
    ExplainResources(violation);
  }

 private:
  std::string Dependence(const std::string& value, const v1::Reference& source) const {
    if (value == source.name()) return absl::StrFormat("%s comes from %s", value, Short(source));
    const bool flipped = values_ != nullptr && values_->WasUniform(value);
    return absl::StrFormat("%s %sdepends on %s", value, flipped ? "now " : "", Short(source));
  }

  void ExplainFinding(v1::Violation& violation, std::string_view rule) const {
    auto finding = std::ranges::find(change_.new_findings(), rule, &v1::Finding::rule);
    if (finding == change_.new_findings().end()) return;
    const std::string& message = finding->message();
    const size_t because = message.find("because ");
    Blame(violation, finding->value().starts_with('%') ? finding->value() : "", finding->location(),
          finding->has_source()          ? Dependence(finding->value(), finding->source())
          : because != std::string::npos ? message.substr(because + 8)
                                         : message);
  }

  void ExplainLoad(v1::Violation& violation) const {
    const v1::Load& load = *values_->LostScalarLoads().front();
    const std::string& name = load.value().name();
    Blame(violation, name, load.value().location(),
          load.has_source()
              ? absl::StrFormat("the address of %s now depends on %s", name, Short(load.source()))
              : absl::StrFormat("%s is now a vector load: %s", name, load.explanation()));
  }

  void ExplainUnknown(v1::Violation& violation) const {
    if (violation.check() == "scratch_bytes" && after_.uses_dynamic_stack()) {
      violation.set_cause("it now recurses, calls unknown code or has a variable-sized alloca");
    } else if (after_.uses_dynamic_lds()) {
      violation.set_cause("the size of its dynamic LDS is not known: pass --dynamic-lds");
    }
  }

  // Names the resource that moved, and what else changed that bears on it.
  void ExplainResources(v1::Violation& violation) const {
    const v1::Metrics was = EffectiveMetrics(before_->metrics());
    const v1::Metrics now = EffectiveMetrics(after_.metrics());
    std::vector<std::string> clauses;
    auto note = [&](const char* what, uint32_t from, uint32_t to) {
      if (from != to) clauses.push_back(absl::StrFormat("%s went from %d to %d", what, from, to));
    };
    if (violation.check() == "occupancy") {
      const v1::OccupancyLimit limit = after_.occupancy_limit();
      if (limit == v1::OCCUPANCY_LIMIT_VGPRS) note("VGPRs", was.vgprs(), now.vgprs());
      if (limit == v1::OCCUPANCY_LIMIT_VGPRS) note("AGPRs", was.agprs(), now.agprs());
      if (limit == v1::OCCUPANCY_LIMIT_SGPRS) note("SGPRs", was.sgprs(), now.sgprs());
      if (limit == v1::OCCUPANCY_LIMIT_LDS) note("LDS bytes", was.lds_bytes(), now.lds_bytes());
    }
    const size_t resources = clauses.size();
    note("the maximum workgroup size", before_->max_workgroup_size(), after_.max_workgroup_size());
    if (before_->waves_per_eu() != after_.waves_per_eu()) {
      clauses.push_back(absl::StrFormat(R"(amdgpu-waves-per-eu went from "%s" to "%s")",
                                        before_->waves_per_eu(), after_.waves_per_eu()));
    }
    if (clauses.size() > resources && violation.check() != "occupancy") {
      clauses.back() += ", which changes the registers that a wave may have";
    }
    auto flip = std::ranges::find_if(change_.flips(), [](const v1::Flip& each) {
      return each.now() == v1::UNIFORMITY_DIVERGENT && each.has_source() && !each.only_llvms() &&
             !each.is_branch();
    });
    if (flip != change_.flips().end()) {
      clauses.push_back(Dependence(flip->value(), flip->source()));
      return Blame(violation, flip->value(), flip->location(), absl::StrJoin(clauses, " and "));
    }
    if (clauses.empty()) note("the number of IR values", was.values(), now.values());
    violation.set_cause(absl::StrJoin(clauses, " and "));
  }

  const v1::FunctionResult* before_;
  const v1::FunctionResult& after_;
  const ValueChanges* values_;
  const v1::FunctionChange& change_;
};

}  // namespace

void ExplainViolations(const v1::FunctionResult* before, const v1::FunctionResult& after,
                       const ValueChanges* values, v1::FunctionChange& change) {
  const Explainer explainer(before, after, values, change);
  std::string headline;
  const v1::Violation* best = nullptr;
  for (int i = 0; i < change.violations_size(); ++i) {
    v1::Violation& violation = *change.mutable_violations(i);
    explainer.Explain(violation);
    absl::StrAppend(&headline,
                    i == 0                             ? ""
                    : i + 1 < change.violations_size() ? ", "
                                                       : ", and ",
                    violation.message());
    // A finding points at what the author wrote; a register count only follows from it.
    auto rank = [](const v1::Violation& each) {
      const bool from_finding =
          each.check() == "waterfall_loops" || each.check() == "divergent_barriers";
      return std::tuple(!each.cause().empty(), from_finding, !each.value().empty());
    };
    if (best == nullptr || rank(violation) > rank(*best)) best = &violation;
  }
  if (best != nullptr) change.set_headline(Sentence(headline, *best));
}

std::string Sentence(std::string what, const v1::Violation& why) {
  if (why.cause().empty()) return what;
  absl::StrAppend(&what, why.check() == kNewFailure ? ": " : ", because ", why.cause());
  const v1::Location& place = why.location();
  return place.line() == 0 ? what : absl::StrCat(what, " (", place.file(), ":", place.line(), ")");
}

}  // namespace lanewise
