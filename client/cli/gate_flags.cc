#include "client/cli/gate_flags.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/project_flags.h"
#include "client/cli/terminal.h"
#include "client/files.h"
#include "client/report/comparison_report.h"
#include "client/report/csv.h"
#include "client/report/sarif.h"
#include "proto/json.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

const std::vector<std::string> kFormats = {"text", "json", "markdown", "junit", "sarif", "csv"};
// People read the first few, and programs want them all.
constexpr uint32_t kListedForPeople = 20;

std::pair<std::string, std::string> SplitAtEquals(const std::string& text) {
  return absl::StrSplit(text, absl::MaxSplits('=', 1));
}

bool IsForPeople(const std::string& format) { return format == "text" || format == "markdown"; }

// Leaves `count` of the functions that pass the gate.
v1::Comparison Shortened(v1::Comparison comparison, uint32_t count) {
  auto& functions = *comparison.mutable_functions();
  const int64_t kept = count + std::ranges::count_if(functions, [](auto& each) {
                         return !each.violations().empty();
                       });
  if (kept < functions.size()) {
    comparison.set_unlisted_functions(comparison.unlisted_functions() + functions.size() - kept);
    functions.DeleteSubrange(kept, functions.size() - kept);
  }
  return comparison;
}

std::string Report(const v1::Comparison& comparison, const std::string& format, uint32_t listed,
                   const Style& style) {
  if (format == "json") return ToJson(comparison) + "\n";
  if (format == "junit") return ComparisonJunit(comparison);
  if (format == "sarif") return ComparisonSarif(comparison);
  if (format == "csv") return ComparisonCsv(comparison);
  const v1::Comparison shown = Shortened(comparison, listed);
  return format == "markdown" ? ComparisonMarkdown(shown) : ComparisonText(shown, style);
}

}  // namespace

void GateFlags::Declare(Flags& flags) {
  flags.Group("Report");
  flags.Choice("--format", kFormats, format_, "Of standard output");
  flags.List("--report", "FORMAT=FILE", reports_, "Also write this report");
  flags.Text("-f,--function", "NAME", function_,
             "List only this function. The gate still covers all");
  flags.Number("--limit", "N", limit_, 0, INT32_MAX,
               "List this many that pass (default: 20 in text and Markdown)");
  flags.Switch("--isa-diff", isa_diff_, "Show how each listed function's ISA changed");
  flags.Switch("--ignore-registers", ignore_registers_,
               "The same, but pass over renumbered registers");
  flags.Group("Gate");
  flags.List("--allow", "CHECK=N[%]", allowances_,
             "Apply this check, and let it get this much worse");
  flags.List("--ignore", "CHECK", ignored_, "Do not apply this check");
  flags.Switch("--allow-missing-baseline", allow_missing_baseline_,
               "Pass if there is none, as in a first run");
  flags.Switch("--allow-unfinished-ir", allow_unfinished_ir_, "Judge IR that is not what ships");
}

absl::StatusOr<v1::Policy> GateFlags::ToPolicy(v1::Policy policy) const {
  for (const std::string& report : reports_) {
    const auto [format, file] = SplitAtEquals(report);
    if (std::ranges::count(kFormats, format) == 0 || file.empty()) {
      return absl::InvalidArgumentError("--report " + report +
                                        ": write FORMAT=FILE, as in junit=report.xml");
    }
  }
  for (const std::string& allowance : allowances_) {
    const auto [check, amount] = SplitAtEquals(ValidText(allowance));
    v1::Policy::Rule& rule = *policy.add_rules();
    rule.set_check(check);
    uint32_t count = 0;
    double percent = 0;
    if (amount.ends_with('%') ? !absl::SimpleAtod(amount.substr(0, amount.size() - 1), &percent)
                              : !absl::SimpleAtoi(amount, &count)) {
      return absl::InvalidArgumentError("--allow " + allowance +
                                        ": write CHECK=N or CHECK=N%, as in vgprs=4");
    }
    rule.set_allow(count);
    rule.set_allow_percent(percent);
  }
  for (const std::string& check : ignored_) {
    v1::Policy::Rule& rule = *policy.add_rules();
    rule.set_check(ValidText(check));
    rule.set_ignore(true);
  }
  if (allow_missing_baseline_) policy.set_allow_missing_baseline(true);
  if (allow_unfinished_ir_) policy.set_allow_unfinished_ir(true);
  return policy;
}

absl::StatusOr<Exit> GateFlags::Compare(const Session& session, v1::CompareRequest request) const {
  const bool only_people =
      IsForPeople(format_) && std::ranges::all_of(reports_, [](const std::string& report) {
        return IsForPeople(SplitAtEquals(report).first);
      });
  const uint32_t listed = limit_.value_or(kListedForPeople);
  request.set_max_functions(only_people ? listed : limit_.value_or(INT32_MAX));
  request.mutable_only()->set_function(ValidText(function_));
  request.set_with_flips(true);
  request.set_with_isa_diff(isa_diff_ || ignore_registers_);
  request.set_ignore_registers(ignore_registers_);
  ASSIGN_OR_RETURN(const v1::Comparison comparison, session.Ask(&Client::Compare, request));

  RETURN_IF_ERROR(Print(Report(comparison, format_, listed, StyleFor(stdout))));
  for (const std::string& report : reports_) {
    const auto [format, file] = SplitAtEquals(report);
    RETURN_IF_ERROR(WriteFile(file, Report(comparison, format, listed, Style())));
  }
  if (format_ != "text") {
    for (const std::string& obstacle : comparison.obstacles()) PrintError(obstacle);
  }
  if (comparison.verdict() == v1::Comparison::VERDICT_PASS) return Exit::kSuccess;
  return comparison.verdict() == v1::Comparison::VERDICT_REGRESSION ? Exit::kRegression
                                                                    : Exit::kBadInput;
}

void SidesFlags::Declare(Flags& flags) {
  flags.Text("--toolchains", "OLD,NEW", toolchains, "Compare these two toolchains");
  flags.Text("--selectors", "OLD,NEW", selectors, "Compare dag with global, or the reverse");
}

absl::StatusOr<v1::ConfigurationFilter> SidesFlags::Side(size_t side) const {
  v1::ConfigurationFilter filter;
  if (!toolchains.empty()) {
    const std::vector<std::string> names = SplitList(toolchains);
    if (names.size() != 2)
      return absl::InvalidArgumentError("--toolchains takes two, as in llvm-19,llvm-22");
    filter.set_toolchain(names[side]);
  }
  if (!selectors.empty()) {
    if (selectors != "dag,global" && selectors != "global,dag") {
      return absl::InvalidArgumentError("--selectors is dag,global or global,dag");
    }
    filter.set_global_isel(SplitList(selectors)[side] == "global");
  }
  return filter;
}

}  // namespace lanewise
