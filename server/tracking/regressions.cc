#include "server/tracking/regressions.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "proto/status.h"
#include "server/tracking/causes.h"
#include "server/tracking/comparison.h"
#include "server/tracking/gate.h"
#include "storage/regressions.h"

namespace lanewise {
namespace {

using Run = Timeline::Run;
using storage::RegressionRecord;

std::string Subject(const v1::Regression& regression) {
  return regression.function().SerializeAsString() + regression.check();
}

// Tells, for any run, whether a regression is in it.
class Symptom {
 public:
  Symptom(storage::Connection& db, storage::ProjectId project, const RegressionRecord& record)
      : db_(db), record_(record), gate_(storage::GetPolicy(db, record.regression.bad_run())) {
    const v1::FunctionId& id = record.regression.function();
    for (storage::Sighting& sighting :
         storage::FunctionSightings(db, project, id.module(), id.function())) {
      // A module that failed early has no configuration of its own, so any stands for it.
      if (id.function().empty() || sighting.configuration.gpu.empty() ||
          sighting.configuration.label == id.configuration()) {
        auto [entry, added] = sightings_.try_emplace(sighting.run, sighting);
        if (!added && sighting.module_failed) entry->second = std::move(sighting);
      }
    }
  }

  // None if the run cannot tell. `like` is a run that has the regression's configuration.
  std::optional<bool> In(const Run& run, const Run* like) {
    const v1::Regression& regression = record_.regression;
    auto found = sightings_.find(run.id);
    if (found == sightings_.end()) {
      // The module has gone, unless this run is for other GPUs.
      const bool comparable =
          like == nullptr || std::ranges::includes(run.configurations, like->configurations);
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
    if (auto bad = sightings_.find(regression.bad_run());
        bad != sightings_.end() && bad->second.result == sighting.result) {
      return true;
    }
    v1::FunctionResult now = storage::LoadSummary(db_, sighting.result);
    if (now.has_error() && regression.check() != kNewFailure) return std::nullopt;
    now.set_reached(true);
    now.set_demangled_name(regression.demangled_name());
    const v1::Metrics& good = record_.good.metrics();
    const bool lost = now.metrics().scalar_loads() < good.scalar_loads() &&
                      now.metrics().vector_loads() > good.vector_loads();
    const std::vector<v1::Violation> violations =
        gate_.Judge(regression.function(), record_.good.has_metrics() ? &record_.good : nullptr,
                    now, lost ? good.scalar_loads() - now.metrics().scalar_loads() : 0);
    return std::ranges::count(violations, regression.check(), &v1::Violation::check) != 0;
  }

  storage::FunctionResultId ResultIn(storage::RunId run) const {
    auto found = sightings_.find(run);
    return found == sightings_.end() ? 0 : found->second.result;
  }

 private:
  storage::Connection& db_;
  const RegressionRecord& record_;
  const Gate gate_;
  absl::flat_hash_map<storage::RunId, storage::Sighting> sightings_;
};

class Tracker {
 public:
  Tracker(storage::Connection& db, const std::string& project)
      : db_(db), timeline_(Timeline::Load(db, storage::GetProject(db, project))) {
    const Run* head = timeline_.Head(timeline_.project().main_branch);
    if (head != nullptr) line_ = timeline_.Line(*head);
    std::ranges::reverse(line_);
    for (size_t i = 0; i < line_.size(); ++i) places_[line_[i]->id] = i;
    for (const Run& run : timeline_.runs()) {
      const storage::RunId before = IdOf(Before(run));
      // If the run that it was compared with has been deleted, what was found stands.
      const bool moved =
          places_.contains(run.id) && run.tracked_against != before &&
          (run.tracked_against == 0 || timeline_.Find(run.tracked_against.value_or(0)) != nullptr);
      if (run.complete && (!run.tracked_against || moved)) news_.push_back(&run);
    }
  }

  bool has_news() const { return !news_.empty(); }

  absl::Status Update() {
    if (news_.empty()) return absl::OkStatus();
    std::vector<RegressionRecord> records = storage::ListRegressions(db_, timeline_.project().id);
    std::multimap<std::string, RegressionRecord> outdated;
    std::erase_if(records, [&](const RegressionRecord& record) {
      if (!IsOutdated(record.regression.bad_run())) return false;
      storage::DeleteRegression(db_, record.regression.id());
      outdated.emplace(Subject(record.regression), record);
      return true;
    });
    const size_t old_records = records.size();
    for (const Run* run : news_) {
      const Run* before = Before(*run);
      storage::MarkTracked(db_, run->id, IdOf(before));
      if (before != nullptr) RETURN_IF_ERROR(FindRegressions(*before, *run, records));
    }
    for (size_t i = 0; i < records.size(); ++i) {
      v1::Regression& regression = records[i].regression;
      const bool is_new = i >= old_records;
      if (auto earlier = outdated.find(Subject(regression)); is_new && earlier != outdated.end()) {
        regression.set_id(earlier->second.regression.id());
        regression.set_note(earlier->second.regression.note());
        outdated.erase(earlier);
      }
      if (Follow(records[i], is_new) || is_new)
        storage::PutRegression(db_, timeline_.project().id, records[i]);
    }
    // Its run may come back, and no one should have to write the note again.
    for (const auto& [subject, record] : outdated) {
      if (!record.regression.note().empty())
        storage::PutRegression(db_, timeline_.project().id, record);
    }
    return absl::OkStatus();
  }

 private:
  static storage::RunId IdOf(const Run* run) { return run != nullptr ? run->id : 0; }

  // The run that this one follows on the main branch, or null.
  const Run* Before(const Run& run) const {
    auto place = places_.find(run.id);
    for (size_t i = place == places_.end() ? 0 : place->second; i-- > 0;) {
      const bool same_commit = !run.commit.empty() && line_[i]->commit == run.commit;
      if (!same_commit && Timeline::ShareConfiguration(*line_[i], run)) return line_[i];
    }
    return nullptr;
  }

  // Its step is to be compared again, or a newer run of its commit has taken its place.
  bool IsOutdated(storage::RunId id) const {
    const Run* old = timeline_.Find(id);
    return old != nullptr && std::ranges::any_of(news_, [&](const Run* run) {
             return run == old || (!places_.contains(id) && places_.contains(run->id) &&
                                   run->commit == old->commit);
           });
  }

  absl::Status FindRegressions(const Run& good, const Run& bad,
                               std::vector<RegressionRecord>& records) {
    v1::CompareRequest request;
    request.mutable_before()->set_name(absl::StrCat(good.id));
    request.mutable_after()->set_name(absl::StrCat(bad.id));
    request.set_max_functions(0);
    ASSIGN_OR_RETURN(const v1::Comparison comparison, CompareRuns(db_, timeline_, request));
    for (const v1::FunctionChange& change : comparison.functions()) {
      RegressionRecord record;
      v1::Regression& regression = record.regression;
      *regression.mutable_function() = change.id_before();
      if (change.kind() == v1::FunctionChange::KIND_CHANGED) {
        record.good = storage::LoadSummary(
            db_, Symptom(db_, timeline_.project().id, record).ResultIn(good.id));
      }
      *regression.mutable_function() = change.id();
      regression.set_demangled_name(change.demangled_name());
      regression.set_good_run(good.id);
      regression.set_bad_run(bad.id);
      regression.set_first_bad_commit(bad.commit);
      regression.set_last_good_commit(good.commit);
      for (const v1::Violation& violation : change.violations()) {
        regression.set_check(violation.check());
        regression.set_message(Sentence(violation.message(), violation));
        records.push_back(record);
      }
    }
    return absl::OkStatus();
  }

  // Looks for the run that fixed it, and for an earlier start on a merged branch. Returns whether
  // either has changed.
  bool Follow(RegressionRecord& record, bool is_new) {
    v1::Regression& regression = record.regression;
    const Run* good = timeline_.Find(regression.good_run());
    const Run* bad = timeline_.Find(regression.bad_run());
    std::optional<Symptom> symptom;
    auto is_in = [&](const Run& run) {
      if (!symptom) symptom.emplace(db_, timeline_.project().id, record);
      return symptom->In(run, bad);
    };
    const bool reopened = record.fixed_run && IsOutdated(*record.fixed_run);
    if (reopened) {
      record.fixed_run.reset();
      regression.clear_fixed_commit();
    }
    bool changed = reopened;

    // A run that has been deleted was before those that are left.
    auto place = [&](storage::RunId id) { return places_.contains(id) ? places_.at(id) + 1 : 0; };
    const size_t end = record.fixed_run ? place(*record.fixed_run) : line_.size() + 1;
    for (size_t i = place(regression.bad_run()); i + 1 < end; ++i) {
      const bool is_unseen = is_new || std::ranges::binary_search(news_, line_[i]) ||
                             (reopened && places_.contains(regression.bad_run()));
      if (is_unseen && is_in(*line_[i]) == false) {
        record.fixed_run = line_[i]->id;
        regression.set_fixed_commit(line_[i]->commit);
        changed = true;
        break;
      }
    }

    if (good == nullptr || bad == nullptr || (record.fixed_run && !changed)) return changed;
    for (const Run* merged : timeline_.MergedBetween(*good, *bad)) {
      // The branch may be worse only because it forked before an improvement.
      const Run* before = is_in(*merged) == true ? timeline_.Predecessor(*merged) : nullptr;
      if (before == nullptr || is_in(*before) != false) continue;
      changed |= regression.first_bad_commit() != merged->commit ||
                 regression.last_good_commit() != before->commit;
      regression.set_first_bad_commit(merged->commit);
      regression.set_last_good_commit(before->commit);
      regression.set_merge_commit(bad->commit);
      break;
    }
    return changed;
  }

  storage::Connection& db_;
  const Timeline timeline_;
  std::vector<const Run*> line_;  // The main branch, the oldest first.
  absl::flat_hash_map<storage::RunId, size_t> places_;
  std::vector<const Run*> news_;  // The complete runs that are not accounted for, by id.
};

}  // namespace

absl::Status TrackRegressions(storage::Database& database, const std::string& project) {
  if (storage::IsScratch(project)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool has_news, database.Snapshot([&](storage::Connection& db) {
    return Tracker(db, project).has_news();
  }));
  if (!has_news) return absl::OkStatus();
  return database.Write([&](storage::Connection& db) { return Tracker(db, project).Update(); });
}

}  // namespace lanewise
