#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/comparison_report.h"
#include "client/report/comparison_words.h"
#include "client/report/table.h"
#include "proto/text.h"

namespace lanewise {
namespace {

constexpr int kMaxFindings = 5;

void AppendTotals(const v1::Comparison& comparison, const Style& style, std::string& out) {
  constexpr Table::Align kRight = Table::Align::kRight;
  Table table({{"total"},
               {"before", kRight},
               {"after", kRight},
               {"change", kRight},
               {"helped", kRight},
               {"hurt", kRight}});
  for (const v1::MetricTotal& total : comparison.totals()) {
    if (total.moved() == 0) continue;
    auto count = [](uint32_t number, Tone tone) {
      return Cell{absl::StrCat(number), number > 0 ? tone : Tone::kDim};
    };
    table.AddRow({{MetricLabel(total.metric())},
                  {absl::StrCat(total.before())},
                  {absl::StrCat(total.after())},
                  {PercentText(total.before(), total.after())},
                  count(total.helped(), Tone::kGood),
                  count(total.hurt(), Tone::kBad)});
  }
  if (!table.empty()) out += '\n';
  table.AppendTo(out, style);
}

void AppendChange(const v1::FunctionChange& change, const Style& style, std::string& out) {
  const bool violates = !change.violations().empty();
  absl::StrAppend(&out, "\n", violates ? style.Paint(Tone::kBad, "regression: ") : "",
                  style.Paint(Tone::kBold, OneLine(SubjectOf(change))),
                  change.gpu().empty() ? "" : " on ", OneLine(change.gpu()), ": ",
                  violates ? OneLine(change.headline()) : KindText(change), "\n");
  auto line = [&](const std::string& text, Tone tone = Tone::kPlain) {
    absl::StrAppend(&out, "  ", style.Paint(tone, OneLine(text)), "\n");
  };
  line(absl::StrCat(change.id().module(), ", ", change.id().configuration()), Tone::kDim);
  if (change.has_error() && !violates) line(change.error().message());
  for (const v1::Violation& violation : change.violations()) {
    if (!violation.cause().empty() &&
        change.headline().find(violation.cause()) == std::string::npos) {
      line(absl::StrCat(violation.message(), ", because ", violation.cause()));
    }
  }
  if (const auto metrics = MetricChangesText(change); !metrics.empty())
    line(absl::StrJoin(metrics, ", "));
  for (const std::string& flips : FlipsText(change)) line(flips);
  for (const bool is_new : {true, false}) {
    const auto& findings = is_new ? change.new_findings() : change.fixed_findings();
    const char* label = is_new ? "new " : "fixed ";
    for (int i = 0; i < std::min(findings.size(), kMaxFindings); ++i) {
      const std::string place = FileAndLine(findings[i].location());
      line(absl::StrCat(label, findings[i].rule(), place.empty() ? "" : " at ", place, ": ",
                        findings[i].message()),
           is_new ? Tone::kWarning : Tone::kGood);
    }
    if (findings.size() > kMaxFindings)
      line(absl::StrCat("and ", findings.size() - kMaxFindings, " more ", label, "findings"));
  }
  for (const std::string& text : DiffLines(change)) {
    const Tone tone = text[0] == '+'   ? Tone::kGood
                      : text[0] == '-' ? Tone::kBad
                      : text[0] == '@' ? Tone::kDim
                                       : Tone::kPlain;
    absl::StrAppend(&out, "  ", style.Paint(tone, text), "\n");
  }
}

}  // namespace

std::string ComparisonText(const v1::Comparison& comparison, const Style& style) {
  std::string out;
  if (!comparison.after().project().empty()) {
    const std::string& reason = comparison.baseline_reason();
    out =
        OneLine(absl::StrCat(RunText(comparison.after()), " against ",
                             comparison.has_before() ? RunText(comparison.before()) : "no baseline",
                             reason.empty() ? "" : ": ", reason)) +
        "\n";
  }
  if (comparison.has_before()) absl::StrAppend(&out, CountsText(comparison), "\n");
  AppendTotals(comparison, style, out);
  for (const v1::FunctionChange& change : comparison.functions()) AppendChange(change, style, out);
  if (comparison.unlisted_functions() > 0) {
    absl::StrAppend(&out, "\nand ", Count(comparison.unlisted_functions(), "more function"),
                    " (--limit)\n");
  }
  const Tone tone = comparison.verdict() == v1::Comparison::VERDICT_PASS ? Tone::kGood : Tone::kBad;
  absl::StrAppend(&out, "\ngate: ", style.Paint(tone, VerdictText(comparison)), "\n");
  for (const std::string& obstacle : comparison.obstacles())
    absl::StrAppend(&out, "  ", OneLine(obstacle), "\n");
  if (!comparison.url().empty()) absl::StrAppend(&out, OneLine(comparison.url()), "\n");
  return out;
}

}  // namespace lanewise
