#include "client/report/csv.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/report/comparison_words.h"
#include "client/report/style.h"
#include "proto/metrics.h"

namespace lanewise {
namespace {

using Row = std::vector<std::string>;

// No figure is negative, so numbers need no exception.
void Append(const Row& row, std::string& out) {
  out += absl::StrJoin(row, ",", [](std::string* line, const std::string& text) {
    std::string cell = OneLine(text);
    const size_t first = cell.find_first_not_of(' ');
    if (first != std::string::npos &&
        std::string_view("=+-@").find(cell[first]) != std::string_view::npos)
      cell.insert(0, "'");
    const bool plain = cell.find_first_of(",;\"") == std::string::npos;
    *line += plain ? cell : absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
  });
  out += "\r\n";
}

std::string WithMetricColumns(Row heading) {
  for (const Metric& metric : Metric::All()) heading.push_back(metric.name());
  std::string out;
  Append(heading, out);
  return out;
}

void AppendWithMetrics(Row row, const v1::Metrics& metrics, std::string& out) {
  for (const Metric& metric : Metric::All()) {
    const std::optional<uint32_t> value = metric.Get(metrics);
    row.push_back(value ? absl::StrCat(*value) : "");
  }
  Append(row, out);
}

std::string Rules(const v1::FunctionResult& function) {
  std::set<std::string> rules;
  for (const v1::Finding& finding : function.findings()) rules.insert(finding.rule());
  return absl::StrJoin(rules, " ");
}

}  // namespace

std::string ComparisonCsv(const v1::Comparison& comparison) {
  std::string out;
  Append({"module", "function", "configuration", "change", "what", "before", "after", "fails_gate",
          "message"},
         out);
  for (const std::string& obstacle : comparison.obstacles())
    Append({"", "", "", "inconclusive", "", "", "", "true", obstacle}, out);
  for (const v1::FunctionChange& change : comparison.functions()) {
    auto add = [&](const std::string& what, const std::string& before, const std::string& after) {
      auto violation = std::ranges::find(change.violations(), what, &v1::Violation::check);
      const bool fails = violation != change.violations().end();
      Append({change.id().module(), change.id().function(), change.id().configuration(),
              KindText(change), what, before, after, fails ? "true" : "false",
              fails ? violation->cause() : change.error().message()},
             out);
    };
    for (const v1::MetricChange& metric : change.metrics()) {
      add(metric.metric(), metric.has_before() ? absl::StrCat(metric.before()) : "",
          metric.has_after() ? absl::StrCat(metric.after()) : "");
    }
    for (const v1::Violation& violation : change.violations()) {
      if (std::ranges::count(change.metrics(), violation.check(), &v1::MetricChange::metric) == 0)
        add(violation.check(), "", "");
    }
    if (change.metrics().empty() && change.violations().empty()) add("", "", "");
  }
  return out;
}

std::string ReportCsv(const v1::Report& report) {
  std::string out =
      WithMetricColumns({"module", "function", "gpu", "reached", "error", "findings"});
  for (const v1::ModuleResult& module : report.modules()) {
    if (module.has_error() && module.functions().empty()) {
      AppendWithMetrics(
          {module.name(), "", module.target().cpu(), "", module.error().message(), ""}, {}, out);
    }
    for (const v1::FunctionResult& function : module.functions()) {
      AppendWithMetrics(
          {module.name(), function.name(), module.target().cpu(),
           function.reached() ? "true" : "false", function.error().message(), Rules(function)},
          function.metrics(), out);
    }
  }
  return out;
}

std::string QueryCsv(const v1::QueryResponse& response) {
  std::string out = WithMetricColumns(
      {"run", "commit", "module", "function", "configuration", "error", "findings"});
  for (const v1::QueryResponse::Row& row : response.rows()) {
    AppendWithMetrics(
        {absl::StrCat(row.run()), row.commit(), row.id().module(), row.id().function(),
         row.id().configuration(), row.function().error().message(), Rules(row.function())},
        EffectiveMetrics(row.function().metrics()), out);
  }
  return out;
}

std::string HistoryCsv(const v1::History& history) {
  std::string out =
      WithMetricColumns({"run", "commit", "module", "function", "configuration", "changed"});
  for (const v1::History::Series& series : history.series()) {
    for (const v1::History::Point& point : series.points()) {
      const v1::Run& run = history.runs().at(point.run());
      AppendWithMetrics(
          {absl::StrCat(run.id()), run.commit(), series.id().module(), series.id().function(),
           series.id().configuration(), point.changed() ? "true" : "false"},
          point.metrics(), out);
    }
  }
  return out;
}

}  // namespace lanewise
