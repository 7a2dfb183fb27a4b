#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/report/comparison_report.h"
#include "client/report/comparison_words.h"
#include "proto/text.h"

namespace lanewise {
namespace {

// GitHub takes 65,536 characters in a comment.
constexpr size_t kMaxBytes = 60'000;
constexpr size_t kMaxDiffLines = 200;
constexpr size_t kMaxTextBytes = 1000;

std::string Backticks(const std::string& text, size_t at_least) {
  std::string fence(at_least, '`');
  while (text.find(fence) != std::string::npos) fence += '`';
  return fence;
}

// Escapes alone would not do: a code span is the only place where "@name" calls no one, and an
// address does not become a link.
std::string Code(const std::string& text) {
  const std::string line =
      OneLine(text.size() > kMaxTextBytes ? ValidText(text.substr(0, kMaxTextBytes)) + "…" : text);
  const std::string fence = Backticks(line, 1);
  const char* padding = fence.size() > 1 || line.empty() ? " " : "";
  return absl::StrCat(fence, padding, line, padding, fence);
}

std::string ChangeMarkdown(const v1::FunctionChange& change) {
  const bool violates = !change.violations().empty();
  std::string out = absl::StrCat("- ", violates ? "**Regression:** " : "", Code(SubjectOf(change)),
                                 change.gpu().empty() ? "" : " on " + Code(change.gpu()), ": ",
                                 violates ? Code(change.headline()) : KindText(change), "\n");
  auto item = [&](const std::string& text) { absl::StrAppend(&out, "  - ", text, "\n"); };
  item(absl::StrCat("in ", Code(change.id().module()), " for ", Code(change.id().configuration())));
  if (change.has_error() && !violates) item(Code(change.error().message()));
  if (const auto metrics = MetricChangesText(change); !metrics.empty())
    item(absl::StrJoin(metrics, ", "));
  for (const std::string& flips : FlipsText(change)) item(Code(flips));
  for (const bool is_new : {true, false}) {
    const auto& findings = is_new ? change.new_findings() : change.fixed_findings();
    for (int i = 0; i < std::min(findings.size(), 5); ++i) {
      item(absl::StrCat(is_new ? "new " : "fixed ", Code(findings[i].rule()), ": ",
                        Code(findings[i].message())));
    }
  }
  std::vector<std::string> diff = DiffLines(change);
  if (diff.empty()) return out;
  if (diff.size() > kMaxDiffLines) {
    diff.resize(kMaxDiffLines);
    diff.emplace_back("…");
  }
  const std::string body = Style().Paint(Tone::kPlain, absl::StrJoin(diff, "\n  "));
  const std::string fence = Backticks(body, 3);
  return absl::StrCat(out, "\n  ", fence, "diff\n  ", body, "\n  ", fence, "\n");
}

}  // namespace

std::string ComparisonMarkdown(const v1::Comparison& comparison) {
  std::string out = absl::StrCat("### Lanewise: ", VerdictText(comparison), "\n\n");
  for (const std::string& obstacle : comparison.obstacles())
    absl::StrAppend(&out, "- ", Code(obstacle), "\n");
  if (!comparison.obstacles().empty()) out += '\n';
  if (!comparison.after().project().empty() && comparison.has_before()) {
    const std::string& reason = comparison.baseline_reason();
    absl::StrAppend(&out, Code(RunText(comparison.after())), " against ",
                    Code(RunText(comparison.before())), reason.empty() ? "" : ", " + Code(reason),
                    ". ");
  }
  absl::StrAppend(&out, comparison.has_before() ? CountsText(comparison) : "There is no baseline",
                  ".");
  if (!comparison.url().empty()) {
    absl::StrAppend(&out, " [Open in the dashboard](",
                    PercentEncoded(comparison.url(), ":/?#&=%[]"), ")");
  }
  out += "\n\n";

  std::string rows;
  for (const v1::MetricTotal& total : comparison.totals()) {
    if (total.moved() == 0) continue;
    absl::StrAppendFormat(&rows, "| %s | %d | %d | %s | %d | %d |\n", MetricLabel(total.metric()),
                          total.before(), total.after(), PercentText(total.before(), total.after()),
                          total.helped(), total.hurt());
  }
  size_t left_out = comparison.unlisted_functions();
  for (const v1::FunctionChange& change : comparison.functions()) {
    const std::string item = ChangeMarkdown(change);
    if (out.size() + item.size() + rows.size() <= kMaxBytes) {
      out += item;
    } else {
      ++left_out;
    }
  }
  if (left_out > 0) absl::StrAppend(&out, "- and ", Count(left_out, "more function"), "\n");
  if (rows.empty()) return out;
  return absl::StrCat(
      out, "\n| Total | Before | After | Change | Helped | Hurt |\n|---|--:|--:|--:|--:|--:|\n",
      rows);
}

}  // namespace lanewise
