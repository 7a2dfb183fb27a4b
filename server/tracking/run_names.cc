#include "server/tracking/run_names.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "proto/status.h"

namespace lanewise {
namespace {

using Run = Timeline::Run;

constexpr size_t kShortestCommit = 4;

std::string BranchOf(const Timeline& timeline, const v1::RunRef& ref) {
  return ref.name().empty() ? timeline.project().main_branch : ref.name();
}

// Any run of the commit.
absl::StatusOr<const Run*> FindCommit(const Timeline& timeline, const std::string& name) {
  const Run* found = nullptr;
  for (const Run& run : timeline.runs()) {
    if (run.commit == name) return &run;
    if (name.size() < kShortestCommit || !run.commit.starts_with(name)) continue;
    if (found != nullptr && found->commit != run.commit) {
      return absl::InvalidArgumentError(absl::StrFormat("several commits start with %s", name));
    }
    found = &run;
  }
  if (found != nullptr) return found;
  return absl::NotFoundError(absl::StrFormat(
      "no run has the id, branch or commit \"%s\": `lanewise runs` lists them", name));
}

// What a run will have is not known until it is complete.
bool MayPass(const Timeline& timeline, const Run& run, const v1::ConfigurationFilter& filter) {
  return !run.complete || filter.ByteSizeLong() == 0 ||
         std::ranges::any_of(run.configurations, [&](int64_t id) {
           return storage::Matches(filter, timeline.configurations().at(id));
         });
}

}  // namespace

// An abbreviated commit can be all digits, but has more of them than a run's id.
const Run* RunWithId(const Timeline& timeline, const std::string& name) {
  storage::RunId id = 0;
  return !name.starts_with('0') && absl::SimpleAtoi(name, &id) ? timeline.Find(id) : nullptr;
}

absl::StatusOr<const Run*> ResolveRun(const Timeline& timeline, const v1::RunRef& ref,
                                      const Run* other) {
  if (timeline.runs().empty()) return absl::NotFoundError("the project has no runs");
  if (const Run* run = RunWithId(timeline, ref.name())) return run;
  std::string branch = BranchOf(timeline, ref);
  const Run* found = timeline.Head(branch);
  if (found == nullptr && ref.name().empty()) return &timeline.runs().back();
  if (found == nullptr) {
    ASSIGN_OR_RETURN(found, FindCommit(timeline, ref.name()));
    branch = ref.sender().branch();
  }
  const std::string& ci_url = ref.sender().ci_url();
  // Within one commit, it is the configurations that are being compared.
  const bool seeks_match = other != nullptr && other->commit != found->commit;
  // Of equals, `max` takes the first.
  return std::ranges::max(timeline.RunsOfCommit(*found), {}, [&](const Run* run) {
    return std::tuple(!ci_url.empty() && run->ci_url == ci_url,
                      !ci_url.empty() && !run->ci_url.empty(), MayPass(timeline, *run, ref.only()),
                      seeks_match && Timeline::ShareConfiguration(*run, *other),
                      !branch.empty() && run->branch == branch,
                      ref.has_sender() ? run->arrival : int64_t{run->complete});
  });
}

absl::StatusOr<const Run*> ResolveCompleteRun(const Timeline& timeline, const v1::RunRef& ref) {
  ASSIGN_OR_RETURN(const Run* named, ResolveRun(timeline, ref));
  const std::string branch = BranchOf(timeline, ref);
  if ((named->complete && MayPass(timeline, *named, ref.only())) ||
      RunWithId(timeline, ref.name()) != nullptr || timeline.Head(branch) == nullptr) {
    return named;
  }
  for (const Run* run : timeline.Line(*named)) {
    const bool is_own = run->branch == branch || branch == timeline.project().main_branch;
    if (is_own && MayPass(timeline, *run, ref.only())) return run;
  }
  return named;
}

}  // namespace lanewise
