#include "storage/query.h"

#include <re2/re2.h>

#include <variant>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "proto/findings.h"
#include "proto/metrics.h"
#include "proto/status.h"
#include "proto/text.h"
#include "storage/connection.h"

namespace lanewise::storage {
namespace {

constexpr uint32_t kDefaultPageSize = 50;
constexpr uint32_t kMaxPageSize = 10'000;
constexpr int kMaxFilters = 100;

// Users' text is only ever bound. Column names come from the metric registry.
class Where {
 public:
  template <typename... Arguments>
  void And(const std::string& condition, const Arguments&... arguments) {
    absl::StrAppend(&sql_, " AND ", condition);
    (arguments_.emplace_back(arguments), ...);
  }

  void AndConfiguration(const v1::ConfigurationFilter& filter) {
    if (!filter.gpu().empty()) And("gpu = ?", filter.gpu());
    if (!filter.toolchain().empty()) And("toolchain = ?", filter.toolchain());
    if (!filter.configuration().empty()) And("label = ?", filter.configuration());
    if (filter.has_global_isel()) And("global_isel = ?", int64_t{filter.global_isel()});
  }

  const std::string& sql() const { return sql_; }
  void BindTo(Query& query) const {
    for (const auto& argument : arguments_)
      std::visit([&](const auto& value) { query.Bind(value); }, argument);
  }

 private:
  std::string sql_ = " WHERE 1";
  std::vector<std::variant<int64_t, std::string>> arguments_;
};

absl::StatusOr<std::string> MetricColumn(const std::string& name) {
  if (Metric::Named(name) == nullptr) return UnknownMetric(name);
  if (name == "occupancy") return "coalesce(f.occupancy_with_dynamic_lds, f.occupancy)";
  if (name == "lds_bytes") return "coalesce(f.lds_bytes_with_dynamic, f.lds_bytes)";
  return absl::StrCat("f.\"", name, "\"");
}

bool HasWildcard(const std::string& pattern) {
  return pattern.find_first_of("*?") != std::string::npos;
}

// In GLOB a bracket opens a set.
std::string Glob(const std::string& pattern) {
  const std::string escaped = absl::StrReplaceAll(pattern, {{"[", "[[]"}});
  return HasWildcard(pattern) ? escaped : absl::StrCat("*", escaped, "*");
}

absl::StatusOr<Where> Filters(const v1::QueryRequest& request) {
  if (request.conditions_size() + request.findings_size() > kMaxFilters) {
    return absl::InvalidArgumentError(
        absl::StrFormat("a query has at most %d filters", kMaxFilters));
  }
  Where where;
  where.AndConfiguration(request.run().only());
  for (const std::string& condition : request.conditions()) {
    static const LazyRE2 kCondition = {R"(\s*(\w+)\s*(<=|>=|!=|==|<|>|=)\s*(\d+)\s*)"};
    std::string name;
    std::string comparison;
    int64_t number = 0;
    if (!RE2::FullMatch(condition, *kCondition, &name, &comparison, &number)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("\"%s\" is not a condition: write one like vgprs>=64", condition));
    }
    ASSIGN_OR_RETURN(const std::string column, MetricColumn(name));
    where.And(absl::StrCat(column, " ", comparison, " ?"), number);
  }
  for (const std::string& rule : request.findings()) {
    RETURN_IF_ERROR(CheckFindingRule(rule));
    where.And("instr(findings, ?)", absl::StrCat(" ", rule, " "));
  }
  if (const std::string& name = request.name(); HasWildcard(name)) {
    where.And(
        "(m.name GLOB ? OR (m.demangled_name GLOB ? AND matches_short_name(?, m.demangled_name)))",
        Glob(name), Glob("*" + name + "*"), name);
  } else if (!name.empty()) {
    where.And("(instr(m.name, ?) OR instr(m.demangled_name, ?))", name, name);
  }
  if (!request.module().empty()) where.And("u.name GLOB ?", Glob(request.module()));
  if (const std::string& opcode = request.opcode(); !opcode.empty()) {
    // A wildcard must not run on into the next mnemonic, which GLOB cannot say.
    const std::string pattern =
        absl::StrReplaceAll(RE2::QuoteMeta(opcode), {{"\\*", "[^ ]*"}, {"\\?", "[^ ]"}});
    where.And("(SELECT opcodes FROM function_summaries WHERE id = f.id) REGEXP ?",
              absl::StrCat(" ", pattern, HasWildcard(opcode) ? " " : ""));
  }
  if (request.only_failed()) where.And("error IS NOT NULL");
  if (!request.with_unreached() && !request.only_failed()) where.And("reached");
  return where;
}

absl::StatusOr<std::string> Order(const v1::QueryRequest& request) {
  const char* direction = request.descending() ? " DESC" : "";
  const std::string& key = request.order_by();
  std::string first = absl::StrCat("u.name", direction);
  if (key == "name") {
    first = absl::StrCat("coalesce(m.demangled_name, m.name)", direction);
  } else if (!key.empty() && key != "module") {
    ASSIGN_OR_RETURN(const std::string column, MetricColumn(key));
    first = absl::StrCat(column, direction, " NULLS LAST");
  }
  return absl::StrCat(" ORDER BY ", first, ", u.name, label, m.position, age");
}

}  // namespace

absl::StatusOr<v1::QueryResponse> QueryFunctions(Connection& db, std::span<const RunId> runs,
                                                 const v1::QueryRequest& request) {
  ASSIGN_OR_RETURN(const Where where, Filters(request));
  ASSIGN_OR_RETURN(const std::string order, Order(request));
  uint32_t offset = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &offset)) {
    return absl::InvalidArgumentError("the page token is not one that a query gave");
  }
  const uint32_t page_size =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);

  // With min(), SQLite takes the other columns from the row that has the minimum.
  const bool several = runs.size() > 1;
  const auto statement = db.PrepareOnce(absl::StrCat(
      "SELECT run_id, u.name, m.name, label, m.demangled_name, entry_point, reached, f.id, ",
      several ? "min(age)" : "age", R"sql( FROM (
        SELECT min(listed.key) AS age, run_id, unit_id, result_id
        FROM json_each(?) listed CROSS JOIN run_modules ON run_id = listed.value
        GROUP BY unit_id, result_id)
      CROSS JOIN units u ON u.id = unit_id CROSS JOIN module_results r ON r.id = result_id
      CROSS JOIN configurations c ON c.id = configuration_id
      CROSS JOIN module_functions m ON module_result_id = r.id
      CROSS JOIN function_results f ON f.id = function_result_id)sql",
      where.sql(), several ? " GROUP BY unit_id, f.id" : "", order));
  Query row(*statement, absl::StrCat("[", absl::StrJoin(runs, ","), "]"));
  where.BindTo(row);

  v1::QueryResponse response;
  uint32_t count = 0;
  for (; row.Next(); ++count) {
    if (count < offset || count - offset >= page_size) continue;
    v1::QueryResponse::Row& entry = *response.add_rows();
    entry.set_run(row.Integer(0));
    Query commit = db.Select("SELECT commit_id FROM runs WHERE id = ?", entry.run());
    if (commit.Next()) entry.set_commit(commit.Text(0));
    entry.mutable_id()->set_module(row.Text(1));
    entry.mutable_id()->set_function(row.Text(2));
    entry.mutable_id()->set_configuration(row.Text(3));
    v1::FunctionResult& function = *entry.mutable_function();
    function = LoadSummary(db, row.Integer(7));
    function.set_demangled_name(row.Text(row.IsNull(4) ? 2 : 4));
    function.set_entry_point(row.Int(5) != 0);
    function.set_reached(row.Int(6) != 0);
  }
  response.set_total_rows(count);
  if (uint64_t{offset} + page_size < count)
    response.set_next_page_token(absl::StrCat(offset + page_size));
  return response;
}

std::vector<NamedFunction> FindFunctions(Connection& db, RunId run, const v1::FunctionId& id,
                                         const v1::ConfigurationFilter& filter) {
  std::vector<NamedFunction> found;
  for (const bool exact : {true, false}) {
    Where where;
    where.And("run_id = ?", run);
    where.And(exact ? "m.name = ?" : "instr(m.demangled_name, ?)", id.function());
    where.AndConfiguration(filter);
    if (!id.module().empty()) where.And("u.name = ?", id.module());
    if (!id.configuration().empty()) where.And("label = ?", id.configuration());
    Query row = db.Select(R"sql(
        SELECT DISTINCT u.name, m.name, label, coalesce(m.demangled_name, m.name), result_id, m.position
        FROM run_modules CROSS JOIN units u ON u.id = unit_id
        CROSS JOIN module_results r ON r.id = result_id CROSS JOIN configurations c ON c.id = configuration_id
        CROSS JOIN module_functions m ON module_result_id = result_id)sql" +
                          where.sql());
    where.BindTo(row);
    while (row.Next()) {
      if (!exact && std::ranges::count(ShortNames(row.View(3)), id.function()) == 0) continue;
      NamedFunction& function = found.emplace_back(NamedFunction{
          .demangled_name = row.Text(3), .module = row.Integer(4), .position = row.Int(5)});
      function.id.set_module(row.Text(0));
      function.id.set_function(row.Text(1));
      function.id.set_configuration(row.Text(2));
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace lanewise::storage
