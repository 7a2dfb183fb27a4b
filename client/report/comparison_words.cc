#include "client/report/comparison_words.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/report/style.h"
#include "proto/metrics.h"
#include "proto/text.h"

namespace lanewise {

std::string ShortCommit(const std::string& commit) {
  return commit.size() >= 40 ? commit.substr(0, 10) : commit;
}

std::string RunText(const v1::Run& run) {
  std::vector<std::string> parts = {run.branch(), ShortCommit(run.commit())};
  std::erase(parts, "");
  return absl::StrCat("run ", run.id(),
                      parts.empty() ? "" : " (" + absl::StrJoin(parts, ", ") + ")");
}

const std::string& SubjectOf(const v1::FunctionChange& change) {
  return change.id().function().empty() ? change.id().module() : change.demangled_name();
}

std::string KindText(const v1::FunctionChange& change) {
  switch (change.kind()) {
    case v1::FunctionChange::KIND_ADDED:
      return "added";
    case v1::FunctionChange::KIND_REMOVED:
      return "removed";
    case v1::FunctionChange::KIND_NEWLY_FAILING:
      return "newly failing";
    case v1::FunctionChange::KIND_STILL_FAILING:
      return "fails on both sides";
    case v1::FunctionChange::KIND_FIXED:
      return "compiles again";
    default:
      return "changed";
  }
}

std::vector<std::string> MetricChangesText(const v1::FunctionChange& change) {
  std::vector<std::string> parts;
  for (const v1::MetricChange& metric : change.metrics()) {
    parts.push_back(absl::StrCat(MetricLabel(metric.metric()), " ",
                                 metric.has_before() ? absl::StrCat(metric.before()) : "unknown",
                                 " → ",
                                 metric.has_after() ? absl::StrCat(metric.after()) : "unknown"));
  }
  if (parts.empty() && change.isa_changed())
    parts.emplace_back("other instructions, with the same figures");
  return parts;
}

std::string PercentText(uint64_t before, uint64_t after) {
  if (before == after) return "";
  if (before == 0) return "new";
  return absl::StrFormat("%+.2f%%", (static_cast<double>(after) - before) * 100 / before);
}

std::string MetricLabel(const std::string& metric) {
  const Metric* known = Metric::Named(metric);
  return known != nullptr ? known->info().label() : metric;
}

std::string CountsText(const v1::Comparison& comparison) {
  const v1::Comparison::Counts& counts = comparison.counts();
  std::string text = absl::StrCat(Count(counts.compared(), "function"),
                                  " compared: ", counts.changed(), " changed");
  for (auto [count, what] : {std::pair(counts.added(), "added"),
                             {counts.removed(), "removed"},
                             {counts.newly_failing(), "newly failing"},
                             {counts.still_failing(), "failing on both sides"},
                             {counts.fixed(), "compiling again"}}) {
    if (count > 0) absl::StrAppend(&text, ", ", count, " ", what);
  }
  if (counts.new_findings() + counts.fixed_findings() > 0) {
    absl::StrAppend(&text, "; findings: ", counts.new_findings(), " new, ", counts.fixed_findings(),
                    " fixed");
  }
  return text;
}

std::string VerdictText(const v1::Comparison& comparison) {
  if (comparison.verdict() == v1::Comparison::VERDICT_PASS) return "pass";
  if (comparison.verdict() != v1::Comparison::VERDICT_REGRESSION) return "inconclusive";
  return Count(comparison.counts().regressions(), "regression");
}

std::vector<std::string> FlipsText(const v1::FunctionChange& change) {
  constexpr size_t kMaxNames = 4;
  std::map<std::string, std::vector<std::string>> groups;
  for (const v1::Flip& flip : change.flips()) {
    const bool divergent = flip.now() == v1::UNIFORMITY_DIVERGENT;
    std::string what = absl::StrCat("now ", divergent ? "divergent" : "uniform",
                                    flip.only_llvms() ? " to LLVM" : "");
    if (flip.has_source()) {
      const std::string place = FileAndLine(flip.source().location());
      absl::StrAppend(&what, divergent || flip.only_llvms() ? ", from " : ", no longer from ",
                      flip.source().description(), place.empty() ? "" : " (" + place + ")");
    }
    groups[what].push_back(flip.is_branch() ? "the branch of " + flip.value() : flip.value());
  }
  std::vector<std::string> lines;
  for (auto& [what, names] : groups) {
    const size_t count = names.size();
    names.resize(std::min(count, kMaxNames));
    lines.push_back(
        absl::StrCat(absl::StrJoin(names, ", "),
                     count > kMaxNames ? absl::StrCat(" and ", count - kMaxNames, " more") : "",
                     count == 1 ? " is " : " are ", what));
  }
  return lines;
}

std::vector<std::string> DiffLines(const v1::FunctionChange& change) {
  std::vector<std::string> lines;
  for (const v1::DiffHunk& hunk : change.isa_diff()) {
    lines.push_back(absl::StrFormat(
        "@@ -%d,%d +%d,%d @@", hunk.before_line(),
        std::ranges::count_if(hunk.lines(), &v1::DiffHunk::Line::has_before), hunk.after_line(),
        std::ranges::count_if(hunk.lines(), &v1::DiffHunk::Line::has_after)));
    for (const v1::DiffHunk::Line& line : hunk.lines()) {
      lines.push_back(!line.has_after() ? "-" + line.before()
                                        : (line.has_before() ? " " : "+") + line.after());
    }
  }
  return lines;
}

}  // namespace lanewise
