#include "client/report/history_text.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "client/report/comparison_words.h"
#include "client/report/table.h"
#include "proto/metrics.h"
#include "proto/text.h"

namespace lanewise {
namespace {

constexpr Table::Align kRight = Table::Align::kRight;

std::string TimeText(int64_t seconds) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(seconds), absl::LocalTimeZone());
}

Cell StateCell(const v1::Run& run) {
  if (run.state() == v1::Run::STATE_CANCELLED) return {"cancelled", Tone::kWarning};
  if (run.state() == v1::Run::STATE_RUNNING)
    return {absl::StrFormat("running (%d done)", run.finished_modules()), Tone::kWarning};
  if (!run.complete())
    return {absl::StrFormat("%d of %d shards", run.received_shards(), run.shards()),
            Tone::kWarning};
  return {"complete"};
}

Cell Number(uint64_t number, Tone tone = Tone::kPlain) {
  return {absl::StrCat(number), number > 0 ? tone : Tone::kPlain};
}

std::string Text(const Table& table, const Style& style, const char* if_empty) {
  std::string out;
  table.AppendTo(out, style, 0);
  return table.empty() ? if_empty : out;
}

std::vector<Table::Column> WithMetrics(std::vector<Table::Column> columns,
                                       std::span<const std::string> metrics, const char* last) {
  for (const std::string& metric : metrics) columns.push_back({MetricLabel(metric), kRight});
  columns.push_back({last});
  return columns;
}

Cell Figure(const std::string& metric, const v1::Metrics& metrics) {
  const std::optional<uint32_t> value = Metric::Named(metric)->Get(metrics);
  return {value ? absl::StrCat(*value) : "-"};
}

}  // namespace

std::string ProjectsText(const v1::ListProjectsResponse& list, const Style& style) {
  Table table({{"project"},
               {"runs", kRight},
               {"open regressions", kRight},
               {"MiB", kRight},
               {"latest"},
               {}});
  for (const v1::ListProjectsResponse::Project& project : list.projects()) {
    const bool has_run = project.has_latest_run();
    table.AddRow({{project.name(), Tone::kBold},
                  Number(project.runs()),
                  Number(project.open_regressions(), Tone::kBad),
                  {absl::StrFormat("%.1f", project.bytes() / 1048576.0)},
                  {has_run ? TimeText(project.latest_run().created_at()) : ""},
                  {has_run ? RunText(project.latest_run()) : ""}});
  }
  return Text(table, style,
              "There is no project yet: `lanewise submit PATH --project NAME` makes one.\n");
}

std::string RunsText(const v1::ListRunsResponse& list, const Style& style) {
  Table table({{"run", kRight},
               {"submitted"},
               {"branch"},
               {"commit"},
               {"modules", kRight},
               {"failed", kRight},
               {"state"},
               {}});
  for (const v1::Run& run : list.runs()) {
    table.AddRow({Number(run.id(), Tone::kBold),
                  {TimeText(run.created_at())},
                  {run.branch()},
                  {ShortCommit(run.commit())},
                  Number(run.modules()),
                  Number(run.failed_modules(), Tone::kBad),
                  StateCell(run),
                  {run.subject(), Tone::kDim}});
  }
  return Text(table, style, "There are no such runs.\n") +
         (list.next_page_token().empty() ? "" : "and more (--limit)\n");
}

std::string RunDetailsText(const v1::RunDetails& details, const Style& style) {
  v1::ListRunsResponse one;
  *one.add_runs() = details.run();
  std::string out = RunsText(one, style);
  for (const std::string& link :
       {details.run().waiting_for(), details.run().ci_url(), details.run().url()}) {
    if (!link.empty()) absl::StrAppend(&out, OneLine(link), "\n");
  }
  for (const v1::Totals& totals : details.totals()) {
    absl::StrAppend(&out, "\n", style.Paint(Tone::kBold, OneLine(totals.configuration())),
                    ": totals of ", Count(totals.functions(), "function"), "\n");
    Table table({{}, {"", kRight}});
    for (const Metric& metric : Metric::All()) {
      if (metric.Get(totals.metrics()) > 0U)
        table.AddRow({{metric.info().label()}, Figure(metric.name(), totals.metrics())});
    }
    table.AppendTo(out, style);
  }
  for (const v1::RunDetails::Failure& failure : details.failures()) {
    absl::StrAppend(
        &out, style.Paint(Tone::kBad, "error: "),
        OneLine(absl::StrCat(failure.module().module(), ", ", failure.module().configuration(),
                             ": ", failure.error().message())),
        "\n");
  }
  return out;
}

std::string QueryText(const v1::QueryResponse& response, std::span<const std::string> metrics,
                      const Style& style) {
  Table table(WithMetrics({{"function"}, {"module"}, {"configuration"}, {"run", kRight}}, metrics,
                          "findings"));
  for (const v1::QueryResponse::Row& row : response.rows()) {
    const v1::FunctionResult& function = row.function();
    std::vector<Cell> cells = {{function.demangled_name(), Tone::kBold},
                               {row.id().module()},
                               {row.id().configuration()},
                               Number(row.run())};
    for (const std::string& metric : metrics)
      cells.push_back(Figure(metric, EffectiveMetrics(function.metrics())));
    std::set<std::string> rules;
    for (const v1::Finding& finding : function.findings()) rules.insert(finding.rule());
    cells.push_back(function.has_error() ? Cell{"fails to compile", Tone::kBad}
                                         : Cell{absl::StrJoin(rules, ", ")});
    table.AddRow(std::move(cells));
  }
  if (response.total_rows() == 0) return "no function matches\n";
  const std::string& next = response.next_page_token();
  return absl::StrCat(Text(table, style, ""), response.rows_size(), " of ",
                      Count(response.total_rows(), "function"),
                      next.empty() ? "" : "; the next page is --page ", next, "\n");
}

std::string HistoryText(const v1::History& history, std::span<const std::string> metrics,
                        bool only_changes, const Style& style) {
  std::string out;
  for (const v1::History::Series& series : history.series()) {
    const v1::FunctionId& id = series.id();
    const std::string title =
        id.function().empty() ? "totals" : absl::StrCat(id.function(), " in ", id.module());
    absl::StrAppend(&out, out.empty() ? "" : "\n",
                    style.Paint(Tone::kBold, OneLine(title + ", " + id.configuration())), "\n");
    Table table(WithMetrics({{}, {"commit"}, {"run", kRight}}, metrics, ""));
    const v1::History::Point* previous = nullptr;
    for (const v1::History::Point& point : series.points()) {
      const v1::Run& run = history.runs().at(point.run());
      std::vector<Cell> cells = {{point.changed() ? "*" : " ", Tone::kWarning},
                                 {ShortCommit(run.commit())},
                                 Number(run.id())};
      for (const std::string& metric : metrics) {
        cells.push_back(Figure(metric, point.metrics()));
        if (previous != nullptr && Figure(metric, previous->metrics()).text != cells.back().text)
          cells.back().tone = Tone::kWarning;
      }
      cells.push_back({(point.failed() ? "(failed) " : "") + run.subject(), Tone::kDim});
      if (!only_changes || point.changed() || previous == nullptr) table.AddRow(std::move(cells));
      previous = &point;
    }
    table.AppendTo(out, style, 0);
  }
  return out.empty() ? "There is no complete run that has it.\n" : out;
}

std::string RegressionsText(const v1::ListRegressionsResponse& list, const Style& style) {
  std::string out;
  for (const v1::Regression& regression : list.regressions()) {
    const v1::FunctionId& id = regression.function();
    const std::string state =
        absl::AsciiStrToLower(v1::Regression::State_Name(regression.state())).erase(0, 6);
    std::string commits =
        absl::StrCat("first bad commit ", ShortCommit(regression.first_bad_commit()));
    if (regression.first_bad_commit().empty())
      commits = absl::StrCat("first bad run ", regression.bad_run());
    for (auto [what, commit] : {std::pair("merged by", &regression.merge_commit()),
                                {"last good", &regression.last_good_commit()},
                                {"fixed by", &regression.fixed_commit()}}) {
      if (!commit->empty()) absl::StrAppend(&commits, ", ", what, " ", ShortCommit(*commit));
    }
    absl::StrAppendFormat(
        &out, "%d %s %s: %s\n  %s\n  %s\n", regression.id(),
        style.Paint(state == "open" ? Tone::kBad : Tone::kGood, state),
        style.Paint(Tone::kBold,
                    OneLine(id.function().empty() ? id.module() : regression.demangled_name())),
        OneLine(regression.message()),
        style.Paint(Tone::kDim, OneLine(id.module() + ", " + id.configuration())),
        OneLine(commits));
    if (!regression.note().empty())
      absl::StrAppend(&out, "  note: ", OneLine(regression.note()), "\n");
  }
  return out.empty() ? "There are none.\n" : out;
}

std::string TokensText(const v1::ListTokensResponse& list, const Style& style) {
  Table table({{"id", kRight}, {"role"}, {"project"}, {"created"}, {"name"}, {}});
  for (const v1::Token& token : list.tokens()) {
    table.AddRow({Number(token.id()),
                  {absl::AsciiStrToLower(v1::Role_Name(token.role())).erase(0, 5)},
                  {token.project().empty() ? "(all)" : token.project()},
                  {TimeText(token.created_at())},
                  {token.name()},
                  {token.revoked() ? "revoked" : "", Tone::kWarning}});
  }
  return Text(table, style, "There are no tokens.\n");
}

}  // namespace lanewise
