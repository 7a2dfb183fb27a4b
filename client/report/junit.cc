#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/report/comparison_report.h"
#include "client/report/comparison_words.h"

namespace lanewise {
namespace {

// XML has no way to write most control characters, or U+FFFE and U+FFFF.
std::string Xml(const std::string& text) {
  return absl::StrReplaceAll(OneLine(text), {{"&", "&amp;"},
                                             {"<", "&lt;"},
                                             {">", "&gt;"},
                                             {"\"", "&quot;"},
                                             {"\xEF\xBF\xBE", R"(\EF\BF\BE)"},
                                             {"\xEF\xBF\xBF", R"(\EF\BF\BF)"}});
}

std::string Case(const std::string& group, const std::string& name, const std::string& outcome,
                 const std::string& message, const std::string& detail) {
  return absl::StrFormat(
      "    <testcase classname=\"%s\" name=\"%s\">%s</testcase>\n", Xml(group), Xml(name),
      outcome.empty() ? absl::StrFormat("<system-out>%s</system-out>", Xml(detail))
                      : absl::StrFormat("<%1$s message=\"%2$s\">%3$s</%1$s>", outcome, Xml(message),
                                        Xml(detail)));
}

}  // namespace

std::string ComparisonJunit(const v1::Comparison& comparison) {
  const bool inconclusive = !comparison.obstacles().empty();
  std::string cases = Case("lanewise", "there is enough to compare", inconclusive ? "error" : "",
                           absl::StrJoin(comparison.obstacles(), "; "), CountsText(comparison));
  int failures = 0;
  int skipped = 0;
  for (const v1::FunctionChange& change : comparison.functions()) {
    const bool fails = !change.violations().empty();
    const bool skips = !fails && change.has_error();
    failures += fails ? 1 : 0;
    skipped += skips ? 1 : 0;
    cases +=
        Case(change.id().module(),
             absl::StrCat(SubjectOf(change), " [", change.id().configuration(), "]"),
             fails   ? "failure"
             : skips ? "skipped"
                     : "",
             fails ? change.headline() : change.error().message(),
             absl::StrCat(KindText(change), ": ", absl::StrJoin(MetricChangesText(change), ", "),
                          " ", comparison.url()));
  }
  const bool hides_failures = std::cmp_less(failures, comparison.counts().regressions());
  if (hides_failures) {
    cases += Case("lanewise", "the functions that are not listed", "failure",
                  VerdictText(comparison), "");
    ++failures;
  }
  return absl::StrFormat(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="lanewise" tests="%d" failures="%d" errors="%d" skipped="%d">
%s  </testsuite>
</testsuites>
)",
                         comparison.functions_size() + (hides_failures ? 2 : 1), failures,
                         inconclusive ? 1 : 0, skipped, cases);
}

}  // namespace lanewise
