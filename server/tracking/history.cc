#include "server/tracking/history.h"

#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "proto/metrics.h"
#include "proto/status.h"
#include "server/tracking/identity.h"
#include "server/tracking/run_names.h"

namespace lanewise {
namespace {

constexpr uint32_t kDefaultRuns = 1000;
// A name that is short for more functions than this is too vague.
constexpr size_t kMaxFunctions = 20;

class SeriesBuilder {
 public:
  SeriesBuilder(storage::Connection& db, const v1::HistoryRequest& request,
                std::vector<const Metric*> metrics, v1::History& history)
      : db_(db), request_(request), metrics_(std::move(metrics)), history_(history) {
    for (int i = 0; i < history.runs_size(); ++i) indexes_[history.runs(i).id()] = i;
  }

  void Add(v1::FunctionId id, std::vector<storage::Sighting> sightings) {
    std::erase_if(sightings, [&](const storage::Sighting& sighting) {
      const std::string& wanted = request_.id().configuration();
      return !indexes_.contains(sighting.run) ||
             !storage::Matches(request_.run().only(), sighting.configuration) ||
             (!wanted.empty() && wanted != sighting.configuration.label) ||
             (!id.function().empty() && sighting.result == 0);
    });
    std::map<std::string, std::map<int, const storage::Sighting*>> by_configuration;
    for (const storage::Sighting& sighting : sightings) {
      by_configuration[sighting.configuration.label][indexes_[sighting.run]] = &sighting;
    }
    for (const auto& [label, by_run] : by_configuration) {
      v1::History::Series& series = *history_.add_series();
      id.set_configuration(label);
      *series.mutable_id() = id;
      const storage::Sighting* last = nullptr;
      for (auto [index, sighting] : by_run) {
        const v1::History::Point* previous = last != nullptr ? &*series.points().rbegin() : nullptr;
        v1::History::Point& point = *series.add_points();
        if (last != nullptr && sighting->result != 0 && sighting->result == last->result) {
          point = *previous;
          point.set_changed(false);
        } else {
          Fill(*sighting, previous, point);
        }
        point.set_run(index);
        last = sighting;
      }
    }
  }

 private:
  void Fill(const storage::Sighting& sighting, const v1::History::Point* previous,
            v1::History::Point& point) {
    v1::Metrics figures = sighting.totals;
    point.set_failed(sighting.module_failed);
    if (sighting.result != 0) {
      const v1::FunctionResult summary = storage::LoadSummary(db_, sighting.result);
      figures = EffectiveMetrics(summary.metrics());
      point.set_failed(summary.has_error());
    }
    for (const Metric* metric : metrics_) {
      const std::optional<uint32_t> value = metric->Get(figures);
      if (value) metric->Set(*point.mutable_metrics(), *value);
      if (previous != nullptr && value != metric->Get(previous->metrics())) point.set_changed(true);
    }
  }

  storage::Connection& db_;
  const v1::HistoryRequest& request_;
  const std::vector<const Metric*> metrics_;
  v1::History& history_;
  absl::flat_hash_map<storage::RunId, int> indexes_;
};

}  // namespace

absl::StatusOr<std::vector<storage::NamedFunction>> LookUpFunction(
    storage::Connection& db, storage::RunId run, v1::FunctionId id,
    const v1::ConfigurationFilter& filter) {
  const std::string asked = id.function();
  id.set_function(IdentityOf(asked));
  std::vector<storage::NamedFunction> found = storage::FindFunctions(db, run, id, filter);
  if (!found.empty()) return found;
  return absl::NotFoundError(
      absl::StrFormat("run %d has no function %s%s: `lanewise query` lists them", run, asked,
                      id.module().empty() ? "" : " in " + id.module()));
}

absl::StatusOr<v1::History> ReadHistory(storage::Connection& db, const Timeline& timeline,
                                        const v1::HistoryRequest& request) {
  std::vector<const Metric*> metrics;
  for (const std::string& name : request.metrics()) {
    metrics.push_back(Metric::Named(name));
    if (metrics.back() == nullptr) return UnknownMetric(name);
  }
  if (metrics.empty()) {
    for (const Metric& metric : Metric::All()) metrics.push_back(&metric);
  }
  ASSIGN_OR_RETURN(const Timeline::Run* last, ResolveRun(timeline, request.run()));
  std::vector<const Timeline::Run*> line = timeline.Line(*last);
  line.resize(
      std::min<size_t>(line.size(), request.max_runs() == 0 ? kDefaultRuns : request.max_runs()));
  v1::History history;
  for (size_t i = line.size(); i-- > 0;) *history.add_runs() = storage::GetRun(db, line[i]->id);

  const storage::ProjectId project = timeline.project().id;
  SeriesBuilder builder(db, request, std::move(metrics), history);
  const v1::FunctionId& asked = request.id();
  if (asked.function().empty()) {
    builder.Add({}, storage::TotalSightings(db, project));
    return history;
  }
  // A function that has been removed is still in earlier runs, which are tried ever further back.
  absl::StatusOr<std::vector<storage::NamedFunction>> found =
      LookUpFunction(db, last->id, asked, request.run().only());
  for (size_t back = 0; !found.ok() && back < line.size(); back += 1 + (back / 8)) {
    if (auto earlier = LookUpFunction(db, line[back]->id, asked, request.run().only());
        earlier.ok()) {
      found = std::move(earlier);
    }
  }
  std::set<std::pair<std::string, std::string>> functions;
  if (found.ok()) {
    for (const storage::NamedFunction& each : *found)
      functions.emplace(each.id.module(), each.id.function());
  } else {
    functions.emplace(asked.module(), asked.function());
  }
  if (functions.size() > kMaxFunctions) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%d functions are named %s: choose one with --module", functions.size(), asked.function()));
  }
  for (const auto& [module, function] : functions) {
    v1::FunctionId id;
    id.set_module(module);
    id.set_function(function);
    builder.Add(id, storage::FunctionSightings(db, project, module, function));
  }
  if (history.series().empty() && !found.ok()) return found.status();
  return history;
}

}  // namespace lanewise
