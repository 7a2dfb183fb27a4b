#include "server/tracking/comparison.h"

#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proto/status.h"
#include "proto/text.h"
#include "server/tracking/function_changes.h"
#include "server/tracking/gate.h"
#include "server/tracking/identity.h"
#include "server/tracking/run_names.h"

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

// Judging one job of a matrix says nothing of the others.
void CheckOtherJobs(const Timeline& timeline, const Timeline::Run& run,
                    const v1::ConfigurationFilter& filter, v1::Comparison& comparison) {
  if (run.ci_url.empty() || !run.complete) return;
  for (const Timeline::Run* other : timeline.RunsOfCommit(run)) {
    for (int64_t id : other->configurations) {
      const storage::Configuration& configuration = timeline.configurations().at(id);
      if (other->ci_url != run.ci_url || std::ranges::binary_search(run.configurations, id) ||
          !storage::Matches(filter, configuration)) {
        continue;
      }
      return comparison.add_obstacles(absl::StrFormat(
          "run %d of the same pipeline has %s, which run %d lacks: judge each by its id, --gpu or "
          "--toolchain, or make them one run with --shard",
          other->id, configuration.label, run.id));
    }
  }
}

// What `before` lacks of the configurations of `after` comes from the other runs of its commit.
Modules OldModules(storage::Connection& db, const Timeline& timeline, const Timeline::Run& before,
                   const Timeline::Run& after, const v1::ConfigurationFilter& filter) {
  Modules modules = storage::ListRunModules(db, before.id, filter);
  if (before.commit == after.commit || !Timeline::ShareConfiguration(before, after)) return modules;
  std::set<int64_t> lacking(after.configurations.begin(), after.configurations.end());
  for (int64_t id : before.configurations) lacking.erase(id);
  for (const Timeline::Run* other : timeline.RunsOfCommit(before)) {
    std::vector<storage::Configuration> taken;
    for (int64_t id : other->configurations) {
      if (other->complete && lacking.erase(id) != 0)
        taken.push_back(timeline.configurations().at(id));
    }
    if (taken.empty()) continue;
    for (storage::RunModule& module : storage::ListRunModules(db, other->id, filter)) {
      if (std::ranges::any_of(taken,
                              [&](auto& each) { return MayBeSame(each, module.configuration); }))
        modules.push_back(std::move(module));
    }
  }
  return modules;
}

void CheckFinishedIr(const std::vector<ModulePair>& pairs, v1::Comparison& comparison) {
  std::set<std::string> names;
  for (const ModulePair& pair : pairs) {
    if (pair.after == nullptr) continue;
    if (pair.after->unfinished) {
      names.insert(pair.after->name);
    } else if (pair.before != nullptr && pair.before->unfinished) {
      names.insert("the old side of " + pair.after->name);
    }
  }
  if (names.empty()) return;
  comparison.add_obstacles(absl::StrFormat(
      "the IR of %s%s is not what ships: `lanewise analyze` says how to make the right file, or "
      "pass --allow-unfinished-ir",
      *names.begin(), names.size() > 1 ? " and " + Count(names.size() - 1, "other module") : ""));
}

std::string FilterText(const v1::ConfigurationFilter& filter) {
  std::vector<std::string> parts = {filter.configuration(), filter.gpu(), filter.toolchain()};
  if (filter.has_global_isel())
    parts.emplace_back(filter.global_isel() ? "GlobalISel" : "SelectionDAG");
  std::erase(parts, "");
  return parts.empty() ? "any configuration" : absl::StrJoin(parts, " ");
}

// A commit that mends a failure has shown something. A compiler that had no rival has not.
bool DifferInCompiler(const Modules& before, const Modules& after) {
  return std::ranges::none_of(before, [&](const storage::RunModule& old_module) {
    return !after.empty() &&
           old_module.configuration.toolchain == after.front().configuration.toolchain &&
           old_module.configuration.global_isel == after.front().configuration.global_isel;
  });
}

std::string WhyNothingMatched(storage::Connection& db, const v1::CompareRequest& request,
                              const Modules& before, const Modules& after) {
  if (after.empty()) return "the new side has no results for " + FilterText(request.after().only());
  if (before.empty())
    return "the old side has no results for " + FilterText(request.before().only());
  if (std::ranges::all_of(before, &storage::RunModule::failed)) {
    return absl::StrFormat(
        "no function can be compared, since each module fails on the old side. %s: %s",
        before.front().name,
        storage::ModuleReader(db, before.front().result).headings().error().message());
  }
  return "no function compiled on one side and is on the other: check that the modules' paths, the "
         "GPUs and the options are the same, or set [identity] in lanewise.toml";
}

// With no baseline, all that can be held against a run is what does not compile.
void JudgeAlone(storage::Connection& db, std::vector<ModulePair> pairs, v1::Policy policy,
                const v1::CompareRequest& request, v1::Comparison& comparison) {
  if (std::ranges::all_of(pairs, [](auto& pair) { return pair.after->counted_functions == 0; })) {
    comparison.add_obstacles("the run has no function that compiled");
  }
  std::erase_if(pairs, [](const ModulePair& pair) { return !pair.after->failed; });
  v1::Policy::Rule& spills = *policy.add_rules();
  spills.set_check(kAddedKernelSpills);
  spills.set_ignore(true);
  CompareModules(db, pairs, Gate(policy), request, comparison);
}

}  // namespace

absl::StatusOr<v1::Comparison> CompareRuns(storage::Connection& db, const Timeline& timeline,
                                           const v1::CompareRequest& request) {
  ASSIGN_OR_RETURN(const Timeline::Run* after, ResolveRun(timeline, request.after()));
  v1::Policy policy = storage::GetPolicy(db, after->id);
  policy.clear_allow_missing_baseline();
  policy.MergeFrom(request.policy());
  RETURN_IF_ERROR(CheckPolicy(policy));
  v1::Comparison comparison;
  *comparison.mutable_after() = storage::GetRun(db, after->id);
  CheckComplete(comparison.after(), comparison);
  if (RunWithId(timeline, request.after().name()) == nullptr)
    CheckOtherJobs(timeline, *after, request.after().only(), comparison);

  const std::string filter = request.before().only().SerializeAsString();
  const bool within_run = !filter.empty() && filter != request.after().only().SerializeAsString();
  const std::string& old_name = request.before().name();
  const Timeline::Run* before = after;
  if (!old_name.empty()) {
    ASSIGN_OR_RETURN(before, ResolveRun(timeline, request.before(), after));
  }
  // A branch or a commit may turn out to be the run itself, against which everything would pass.
  const bool to_baseline =
      !within_run && before == after && (old_name.empty() || old_name != request.after().name());
  if (to_baseline) {
    Timeline::Baseline baseline = timeline.BaselineOf(*after);
    before = baseline.run;
    comparison.set_baseline_reason(baseline.reason);
  } else if (old_name.empty()) {
    comparison.set_baseline_reason(absl::StrFormat("its results for %s are the old side",
                                                   FilterText(request.before().only())));
  }

  const Modules new_modules = storage::ListRunModules(db, after->id, request.after().only());
  Modules old_modules;
  if (before != nullptr) {
    *comparison.mutable_before() = storage::GetRun(db, before->id);
    if (before != after) CheckComplete(comparison.before(), comparison);
    old_modules = OldModules(db, timeline, *before, *after,
                             (to_baseline ? request.after() : request.before()).only());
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

  if (before == nullptr) {
    JudgeAlone(db, pairs, policy, request, comparison);
  } else if (!CompareModules(db, pairs, Gate(policy), request, comparison) ||
             (comparison.counts().compared() + comparison.counts().violations() == 0 &&
              DifferInCompiler(old_modules, new_modules))) {
    comparison.add_obstacles(WhyNothingMatched(db, request, old_modules, new_modules));
  }
  comparison.set_verdict(!comparison.obstacles().empty() ? v1::Comparison::VERDICT_INCONCLUSIVE
                         : comparison.counts().violations() > 0 ? v1::Comparison::VERDICT_REGRESSION
                                                                : v1::Comparison::VERDICT_PASS);
  return comparison;
}

}  // namespace lanewise
