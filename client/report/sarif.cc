#include "client/report/sarif.h"

#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/report/comparison_words.h"
#include "proto/findings.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using Json = nlohmann::ordered_json;

// In a message, brackets make a link and braces a placeholder.
Json Message(const std::string& text) {
  return {
      {"text", absl::StrReplaceAll(text, {{"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}})}};
}

class Log {
 public:
  struct Subject {
    std::string module;
    std::string function;
    v1::Location location;  // The function's own.
  };

  void Add(const std::string& rule, const char* level, const std::string& text,
           const Subject& subject, const v1::Location& exact) {
    const v1::Location& place = exact.line() != 0 ? exact : subject.location;
    const std::string file(
        absl::StripPrefix(place.line() != 0 ? place.file() : subject.module, "./"));
    Json location = {
        {"physicalLocation",
         {{"artifactLocation",
           {{"uri", (file.starts_with('/') ? "file://" : "") + PercentEncoded(file, "/")}}},
          {"region", {{"startLine", std::max(place.line(), 1U)}}}}}};
    if (!subject.function.empty()) {
      location["logicalLocations"] =
          Json::array({{{"name", subject.function}, {"kind", "function"}}});
    }
    results_.push_back({{"ruleId", rule},
                        {"level", level},
                        {"message", Message(text)},
                        {"locations", Json::array({location})}});
    rules_.insert(rule);
  }

  void AddFinding(const v1::Finding& finding, const std::string& where, const Subject& subject) {
    Add(finding.rule(), RisksWrongResult(finding) ? "warning" : "note", where + finding.message(),
        subject, finding.location());
  }

  std::string Finish(const google::protobuf::RepeatedPtrField<std::string>& obstacles) const {
    Json rules = Json::array();
    for (const std::string& rule : rules_) rules.push_back({{"id", rule}});
    Json notifications = Json::array();
    for (const std::string& obstacle : obstacles)
      notifications.push_back({{"level", "error"}, {"message", Message(obstacle)}});
    const Json run = {
        {"tool", {{"driver", {{"name", "Lanewise"}, {"rules", rules}}}}},
        {"invocations", Json::array({{{"executionSuccessful", obstacles.empty()},
                                      {"toolExecutionNotifications", notifications}}})},
        {"results", results_}};
    const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}};
    return log.dump(2) + "\n";
  }

 private:
  Json results_ = Json::array();
  std::set<std::string> rules_;
};

}  // namespace

std::string ComparisonSarif(const v1::Comparison& comparison) {
  Log log;
  for (const v1::FunctionChange& change : comparison.functions()) {
    const Log::Subject subject = {change.id().module(), change.demangled_name(), change.location()};
    const std::string where =
        absl::StrCat(SubjectOf(change), change.gpu().empty() ? "" : " on ", change.gpu(), ": ");
    for (const v1::Violation& violation : change.violations()) {
      log.Add("regression/" + violation.check(), "error",
              absl::StrCat(where, violation.message(),
                           violation.cause().empty() ? "" : ", because ", violation.cause()),
              subject, violation.location());
    }
    for (const v1::Finding& finding : change.new_findings())
      log.AddFinding(finding, where, subject);
  }
  return log.Finish(comparison.obstacles());
}

std::string ReportSarif(const v1::Report& report) {
  Log log;
  for (const v1::ModuleResult& module : report.modules()) {
    if (module.has_error())
      log.Add("error", "error", module.error().message(), {.module = module.name()}, {});
    for (const v1::FunctionResult& function : module.functions()) {
      if (!function.reached()) continue;
      for (const v1::Finding& finding : function.findings()) {
        log.AddFinding(finding,
                       absl::StrCat(function.demangled_name(), " on ", module.target().cpu(), ": "),
                       {module.name(), function.demangled_name(), function.location()});
      }
    }
  }
  return log.Finish({});
}

}  // namespace lanewise
