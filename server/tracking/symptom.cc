#include "server/tracking/symptom.h"

#include <algorithm>

#include "server/tracking/gate.h"
#include "server/tracking/identity.h"

namespace lanewise {

Symptom::Symptom(storage::Connection& db, const Timeline& timeline,
                 const storage::RegressionRecord& record)
    : db_(db), timeline_(timeline), record_(record) {
  const v1::FunctionId& id = record.regression.function();
  for (const auto& [number, configuration] : timeline.configurations()) {
    if (configuration.label == id.configuration()) configuration_ = configuration;
  }
  for (storage::Sighting& sighting :
       storage::FunctionSightings(db, timeline.project().id, id.module(), id.function())) {
    if (!MayBeSame(sighting.configuration, configuration_)) continue;
    auto [entry, added] = sightings_.try_emplace(sighting.run, sighting);
    // The function itself says most, and then a failure.
    if (!added && entry->second.result == 0 && (sighting.result != 0 || sighting.module_failed)) {
      entry->second = std::move(sighting);
    }
  }
}

std::optional<bool> Symptom::In(const Timeline::Run& run) const {
  const v1::Regression& regression = record_.regression;
  auto found = sightings_.find(run.id);
  if (found == sightings_.end()) {
    // The module has gone, unless this run is for other GPUs or compilers.
    const bool comparable = std::ranges::any_of(run.configurations, [&](int64_t id) {
      return MayBeSame(timeline_.configurations().at(id), configuration_);
    });
    return comparable ? std::optional(false) : std::nullopt;
  }
  const storage::Sighting& sighting = found->second;
  const bool is_broken = sighting.module_failed && sighting.nothing_compiled;
  if (regression.function().function().empty()) {
    // Some of its functions may have failed before it broke.
    auto good = sightings_.find(regression.good_run());
    return good != sightings_.end() && good->second.module_failed ? is_broken
                                                                  : sighting.module_failed;
  }
  if (sighting.result == 0) return is_broken ? std::nullopt : std::optional(false);
  if (ResultIn(regression.bad_run()) == sighting.result) return true;
  v1::FunctionResult now = storage::LoadSummary(db_, sighting.result);
  if (now.has_error() && regression.check() != kNewFailure) return std::nullopt;
  return FailsCheck(run, std::move(now));
}

storage::FunctionResultId Symptom::ResultIn(storage::RunId run) const {
  auto found = sightings_.find(run);
  return found == sightings_.end() ? 0 : found->second.result;
}

bool Symptom::FailsCheck(const Timeline::Run& run, v1::FunctionResult now) const {
  const v1::Regression& regression = record_.regression;
  // The rules that it broke go with its run. Later ones may not even have its check.
  v1::Policy policy;
  policy.add_rules()->set_check(regression.check());
  const bool has_run = timeline_.Find(regression.bad_run()) != nullptr;
  policy.MergeFrom(storage::GetPolicy(db_, has_run ? regression.bad_run() : run.id));

  now.set_reached(true);
  now.set_demangled_name(regression.demangled_name());
  const v1::Metrics& good = record_.good.metrics();
  const bool lost = now.metrics().scalar_loads() < good.scalar_loads() &&
                    now.metrics().vector_loads() > good.vector_loads();
  const std::vector<v1::Violation> violations = Gate(policy).Judge(
      regression.function(), record_.good.has_metrics() ? &record_.good : nullptr, now,
      lost ? good.scalar_loads() - now.metrics().scalar_loads() : 0);
  return std::ranges::count(violations, regression.check(), &v1::Violation::check) != 0;
}

}  // namespace lanewise
