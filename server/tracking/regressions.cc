#include "server/tracking/regressions.h"

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "proto/status.h"
#include "server/tracking/causes.h"
#include "server/tracking/comparison.h"
#include "server/tracking/symptom.h"
#include "storage/regressions.h"

namespace lanewise {
namespace {

using Run = Timeline::Run;
using storage::RegressionRecord;

std::string Subject(const v1::Regression& regression) {
  return regression.function().SerializeAsString() + regression.check();
}

// The commit of its bad run.
const std::string& BadCommit(const v1::Regression& regression) {
  return regression.merge_commit().empty() ? regression.first_bad_commit()
                                           : regression.merge_commit();
}

std::string SubjectAndCommit(const v1::Regression& regression) {
  const std::string& commit = BadCommit(regression);
  return absl::StrCat(Subject(regression), " ", commit, " ",
                      commit.empty() ? regression.bad_run() : 0);
}

// Gives those that were found again their ids and notes, and takes them out of `outdated`. One may
// have moved to another commit.
void Inherit(std::vector<RegressionRecord>& outdated, std::span<RegressionRecord> found) {
  for (auto key : {SubjectAndCommit, Subject}) {
    std::multimap<std::string, v1::Regression*> heirs;
    for (RegressionRecord& record : found) {
      if (record.regression.id() == 0) heirs.emplace(key(record.regression), &record.regression);
    }
    std::erase_if(outdated, [&](const RegressionRecord& record) {
      const auto heir = heirs.extract(key(record.regression));
      if (heir.empty()) return false;
      heir.mapped()->set_id(record.regression.id());
      heir.mapped()->set_note(record.regression.note());
      return true;
    });
  }
}

class Tracker {
 public:
  Tracker(storage::Connection& db, const std::string& project,
          std::set<storage::RunId> withdrawn = {})
      : db_(db),
        timeline_(Timeline::Load(db, storage::GetProject(db, project))),
        withdrawn_(std::move(withdrawn)) {
    const Run* head = timeline_.Head(timeline_.project().main_branch);
    if (head != nullptr) line_ = timeline_.Line(*head);
    std::ranges::reverse(line_);
    for (size_t i = 0; i < line_.size(); ++i) places_[line_[i]->id] = i;
    for (const Run& run : timeline_.runs()) {
      const storage::RunId before = IdOf(Before(run));
      const storage::RunId against = run.tracked_against.value_or(0);
      // If the run that it was compared with has been pruned, what was found stands.
      const bool is_pruned =
          against != 0 && timeline_.Find(against) == nullptr && !withdrawn_.contains(against);
      const bool moved = places_.contains(run.id) && against != before && !is_pruned;
      if (run.complete && (!run.tracked_against || moved)) news_.push_back(&run);
    }
  }

  bool has_news() const { return !news_.empty(); }

  absl::Status Update() {
    if (news_.empty() && withdrawn_.empty()) return absl::OkStatus();
    std::vector<RegressionRecord> standing;
    std::vector<RegressionRecord> outdated;
    std::set<std::string> recorded;
    for (RegressionRecord& record : storage::ListRegressions(db_, timeline_.project().id)) {
      const v1::Regression& regression = record.regression;
      const bool stands = !IsOutdated(regression.bad_run(), BadCommit(regression));
      if (stands) recorded.insert(SubjectAndCommit(regression));
      (stands ? standing : outdated).push_back(std::move(record));
    }
    std::vector<RegressionRecord> found;
    for (const Run* run : news_) {
      const Run* before = Before(*run);
      storage::MarkTracked(db_, run->id, IdOf(before));
      if (before != nullptr) RETURN_IF_ERROR(FindRegressions(*before, *run, found));
    }
    // Two runs of a commit may have a configuration in common.
    std::erase_if(found, [&](const RegressionRecord& record) {
      return !recorded.insert(SubjectAndCommit(record.regression)).second;
    });
    Inherit(outdated, found);
    for (RegressionRecord& record : outdated) {
      // No one should have to write a note again, and a step needs a run to start from.
      const v1::Regression& regression = record.regression;
      if (!regression.note().empty() ||
          (timeline_.Find(regression.good_run()) == nullptr &&
           PlaceOf(regression.bad_run(), BadCommit(regression)) == 0)) {
        standing.push_back(std::move(record));
      } else {
        storage::DeleteRegression(db_, record.regression.id());
      }
    }
    for (RegressionRecord& record : standing) {
      if (Follow(record, /*is_new=*/false))
        storage::PutRegression(db_, timeline_.project().id, record);
    }
    for (RegressionRecord& record : found) {
      Follow(record, /*is_new=*/true);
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

  // The run's step is to be compared again, or another run of its commit has taken its place.
  bool IsOutdated(storage::RunId id, const std::string& commit) const {
    return withdrawn_.contains(id) || std::ranges::any_of(news_, [&](const Run* run) {
             return run->id == id || (!places_.contains(id) && places_.contains(run->id) &&
                                      !commit.empty() && run->commit == commit);
           });
  }

  // Where a commit's runs start in `line_`. One whose runs have been deleted was before them all.
  size_t PlaceOf(storage::RunId id, const std::string& commit) const {
    if (commit.empty()) return places_.contains(id) ? places_.at(id) : 0;
    auto found = std::ranges::find(line_, commit, &Run::commit);
    return found == line_.end() ? 0 : found - line_.begin();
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
            db_, Symptom(db_, timeline_, record).ResultIn(change.run_before()));
      }
      *regression.mutable_function() = change.id();
      regression.set_demangled_name(change.demangled_name());
      regression.set_good_run(change.has_id_before() ? change.run_before() : good.id);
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
      if (!symptom) symptom.emplace(db_, timeline_, record);
      return symptom->In(run);
    };
    const size_t start = places_.contains(regression.bad_run())
                             ? places_.at(regression.bad_run()) + 1
                             : PlaceOf(regression.bad_run(), BadCommit(regression));
    size_t end =
        record.fixed_run ? PlaceOf(*record.fixed_run, regression.fixed_commit()) : line_.size();
    const size_t unseen = is_new ? 0 : end;  // From here on, even runs that are not news.
    bool changed = record.fixed_run && IsOutdated(*record.fixed_run, regression.fixed_commit());
    if (changed) {
      record.fixed_run.reset();
      regression.clear_fixed_commit();
      end = line_.size();
    }
    for (size_t i = start; i < end; ++i) {
      if ((i >= unseen || std::ranges::binary_search(news_, line_[i])) &&
          is_in(*line_[i]) == false) {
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
  const std::set<storage::RunId> withdrawn_;
  std::vector<const Run*> line_;  // The main branch, the oldest first.
  absl::flat_hash_map<storage::RunId, size_t> places_;
  std::vector<const Run*> news_;  // The complete runs that are not accounted for, by id.
};

}  // namespace

absl::Status TrackWithout(storage::Connection& db, const std::string& project,
                          std::set<storage::RunId> withdrawn) {
  return storage::IsScratch(project) ? absl::OkStatus()
                                     : Tracker(db, project, std::move(withdrawn)).Update();
}

absl::Status TrackRegressions(storage::Database& database, const std::string& project) {
  if (storage::IsScratch(project)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool has_news, database.Snapshot([&](storage::Connection& db) {
    return Tracker(db, project).has_news();
  }));
  if (!has_news) return absl::OkStatus();
  return database.Write([&](storage::Connection& db) { return TrackWithout(db, project, {}); });
}

}  // namespace lanewise
