#include "server/tracking/comparison.h"

#include "absl/strings/str_format.h"
#include "proto/status.h"
#include "proto/text.h"
#include "server/tracking/function_changes.h"
#include "server/tracking/gate.h"

namespace lanewise {
namespace {

using Modules = std::vector<storage::RunModule>;

template <typename Field>
bool HasOneEach(const Modules& before, const Modules& after,
                Field storage::Configuration::* field) {
  return std::ranges::all_of(std::array{&before, &after}, [&](const Modules* side) {
    return std::ranges::all_of(*side, [&](const storage::RunModule& module) {
      return module.configuration.*field == side->front().configuration.*field;
    });
  });
}

void CheckComplete(const v1::Run& run, v1::Comparison& comparison) {
  if (run.complete()) return;
  comparison.add_obstacles(
      run.state() == v1::Run::STATE_CANCELLED
          ? absl::StrFormat("run %d was cancelled: submit it again", run.id())
      : run.received_shards() < run.shards()
          ? absl::StrFormat("run %d has %d of its %d shards: apply the gate once all have come",
                            run.id(), run.received_shards(), run.shards())
          : absl::StrFormat("run %d has finished %d of its %d modules: wait for the rest", run.id(),
                            run.finished_modules(), run.modules()));
}

void CheckFinishedIr(const std::vector<ModulePair>& pairs, v1::Comparison& comparison) {
  std::vector<std::string> names;
  for (const ModulePair& pair : pairs) {
    if (pair.after == nullptr) continue;
    if (pair.after->unfinished || (pair.before != nullptr && pair.before->unfinished)) {
      names.push_back(pair.after->name);
    }
  }
  if (names.empty()) return;
  comparison.add_obstacles(absl::StrFormat(
      "the IR of %s%s is not what ships: `lanewise analyze` says how to make the right file, or "
      "pass "
      "--allow-unfinished-ir",
      names.front(), names.size() > 1 ? " and " + Count(names.size() - 1, "other module") : ""));
}

}  // namespace

absl::StatusOr<v1::Comparison> CompareRuns(storage::Connection& db, const Timeline& timeline,
                                           const v1::CompareRequest& request) {
  ASSIGN_OR_RETURN(const Timeline::Run* after, timeline.Resolve(request.after().name()));
  v1::Policy policy = storage::GetPolicy(db, after->id);
  policy.clear_allow_missing_baseline();
  policy.MergeFrom(request.policy());
  RETURN_IF_ERROR(CheckPolicy(policy));
  v1::Comparison comparison;
  *comparison.mutable_after() = storage::GetRun(db, after->id);
  CheckComplete(comparison.after(), comparison);

  const std::string filter = request.before().only().SerializeAsString();
  const bool within_run = !filter.empty() && filter != request.after().only().SerializeAsString();
  const bool to_baseline = request.before().name().empty() && !within_run;
  const Timeline::Run* before = after;
  if (to_baseline) {
    Timeline::Baseline baseline = timeline.BaselineOf(*after);
    before = baseline.run;
    comparison.set_baseline_reason(baseline.reason);
  } else if (!request.before().name().empty()) {
    ASSIGN_OR_RETURN(before, timeline.Resolve(request.before().name()));
  }

  const Modules new_modules = storage::ListRunModules(db, after->id, request.after().only());
  Modules old_modules;
  if (before != nullptr) {
    *comparison.mutable_before() = storage::GetRun(db, before->id);
    if (before != after) CheckComplete(comparison.before(), comparison);
    old_modules = storage::ListRunModules(
        db, before->id, (to_baseline ? request.after() : request.before()).only());
  } else if (!policy.allow_missing_baseline()) {
    comparison.add_obstacles(absl::StrFormat(
        "there is no baseline: %s. For a project's first run, pass --allow-missing-baseline",
        comparison.baseline_reason()));
  }
  const std::vector<ModulePair> pairs = PairModules(
      old_modules, new_modules,
      {.across_toolchains =
           !to_baseline && HasOneEach(old_modules, new_modules, &storage::Configuration::toolchain),
       .across_selectors = !to_baseline && HasOneEach(old_modules, new_modules,
                                                      &storage::Configuration::global_isel),
       .ignore_target = request.ignore_target()});
  if (!policy.allow_unfinished_ir()) CheckFinishedIr(pairs, comparison);

  if (before != nullptr) {
    const bool matched = CompareModules(db, pairs, Gate(policy), request, comparison);
    if (!matched) {
      comparison.add_obstacles(
          "no function compiled on one side and is on the other: check that the modules' paths, "
          "the "
          "GPUs and the options are the same, or set [identity] in lanewise.toml");
    }
  } else if (std::ranges::all_of(new_modules,
                                 [](auto& module) { return module.counted_functions == 0; })) {
    comparison.add_obstacles("the run has no function that compiled");
  }
  comparison.set_verdict(!comparison.obstacles().empty() ? v1::Comparison::VERDICT_INCONCLUSIVE
                         : comparison.counts().violations() > 0 ? v1::Comparison::VERDICT_REGRESSION
                                                                : v1::Comparison::VERDICT_PASS);
  return comparison;
}

}  // namespace lanewise
