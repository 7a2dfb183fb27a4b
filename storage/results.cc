#include "storage/results.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/locations.h"
#include "proto/metrics.h"
#include "storage/connection.h"
#include "storage/eviction.h"

namespace lanewise::storage {
namespace {

// What a row of `function_results` takes, with its index.
constexpr int64_t kFunctionRowBytes = 250;

const std::string& InsertFunctionSql() {
  static const std::string* const sql = [] {
    std::string columns = "project_id, key, bytes, error, findings, isa_hash, loads_hash";
    std::string values = "?, ?, ?, ?, ?, ?, ?";
    for (const Metric& metric : Metric::All()) {
      absl::StrAppend(&columns, ", \"", metric.name(), "\"");
      values += ", ?";
    }
    return new std::string(
        absl::StrCat("INSERT INTO function_results (", columns, ") VALUES (", values, ")"));
  }();
  return *sql;
}

void MergeSummary(Connection& db, FunctionResultId id, v1::FunctionResult& function) {
  Query row = db.Select("SELECT summary FROM function_summaries WHERE id = ?", id);
  if (!row.Next()) throw Failure{absl::AbortedError("a function's result has been deleted")};
  row.MergeInto(0, function);
}

int64_t FindOrCreateConfiguration(Connection& db, ProjectId project,
                                  const Configuration& configuration) {
  db.Execute(R"sql(
      INSERT OR IGNORE INTO configurations (project_id, label, gpu, toolchain, global_isel)
      VALUES (?, ?, ?, ?, ?))sql",
             project, configuration.label, configuration.gpu, configuration.toolchain,
             configuration.global_isel);
  return *db.Integer("SELECT id FROM configurations WHERE project_id = ? AND label = ?", project,
                     configuration.label);
}

}  // namespace

std::optional<FunctionResultId> FindFunctionResult(Connection& db, ProjectId project,
                                                   const std::string& key) {
  return db.Integer("SELECT id FROM function_results WHERE project_id = ? AND key = ?", project,
                    Bytes{key});
}

FunctionResultId PutFunctionResult(Connection& db, ProjectId project,
                                   const FunctionRecord& record) {
  if (record.key) {
    if (auto found = FindFunctionResult(db, project, *record.key)) return *found;
  }
  const v1::FunctionResult& summary = record.summary;
  std::set<std::string> rules;
  for (const v1::Finding& finding : summary.findings()) rules.insert(finding.rule());
  const int64_t bytes = kFunctionRowBytes + summary.ByteSizeLong() + record.opcodes.size() +
                        record.detail.bytes.size();
  Query insert = db.Select(
      InsertFunctionSql(), project, AsBytes(record.key), bytes,
      summary.has_error() ? std::optional(summary.error().message()) : std::nullopt,
      absl::StrCat(" ", absl::StrJoin(rules, " "), " "), record.hashes.isa, record.hashes.loads);
  for (const Metric& metric : Metric::All()) insert.Bind(metric.Get(summary.metrics()));
  insert.Next();
  const FunctionResultId id = db.sqlite().getLastInsertRowid();
  db.Execute("INSERT INTO function_summaries VALUES (?, ?, ?)", id, record.opcodes, summary);
  db.Execute("INSERT INTO function_details VALUES (?, ?)", id, record.detail);
  Charge(db, project, bytes);
  return id;
}

v1::FunctionResult LoadSummary(Connection& db, FunctionResultId id) {
  v1::FunctionResult summary;
  MergeSummary(db, id, summary);
  ClearSites(summary);
  return summary;
}

std::optional<StoredModule> FindModuleResult(Connection& db, ProjectId project,
                                             const std::string& key) {
  Query row =
      db.Select("SELECT id, functions, failed FROM module_results WHERE project_id = ? AND key = ?",
                project, Bytes{key});
  if (!row.Next()) return std::nullopt;
  return StoredModule{.id = row.Integer(0), .functions = row.Int(1), .failed = row.Int(2) != 0};
}

StoredModule PutModuleResult(Connection& db, ProjectId project, const ModuleRecord& record) {
  if (record.key) {
    if (auto found = FindModuleResult(db, project, *record.key)) return *found;
  }
  const v1::ModuleResult& headings = record.headings;
  v1::Metrics totals;
  int counted = 0;
  for (int i = 0; i < headings.functions_size(); ++i) {
    v1::FunctionResult summary;
    MergeSummary(db, record.functions[i], summary);
    if (!headings.functions(i).reached() || summary.has_error()) continue;
    AddMetrics(EffectiveMetrics(summary.metrics()), totals);
    ++counted;
  }
  const Blob packed_headings = Blob::Compress(headings.SerializeAsString());
  const Blob packed_lines = Blob::Compress(record.lines.SerializeAsString());
  const int64_t bytes = kFunctionRowBytes + (kReferenceBytes * headings.functions_size()) +
                        packed_headings.bytes.size() + packed_lines.bytes.size();
  db.Execute(R"sql(
      INSERT INTO module_results (project_id, key, configuration_id, functions, counted_functions,
                                  failed, unfinished, bytes, totals)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))sql",
             project, AsBytes(record.key),
             FindOrCreateConfiguration(db, project, record.configuration),
             headings.functions_size(), counted, headings.has_error(),
             std::ranges::any_of(headings.notes(), &v1::Note::not_what_ships), bytes, totals);
  const ModuleResultId id = db.sqlite().getLastInsertRowid();
  db.Execute("INSERT INTO module_details VALUES (?, ?, ?)", id, packed_headings, packed_lines);
  for (int i = 0; i < headings.functions_size(); ++i) {
    const v1::FunctionResult& heading = headings.functions(i);
    db.Execute("INSERT INTO module_functions VALUES (?1, ?2, ?3, nullif(?4, ?2), ?5, ?6, ?7)", id,
               record.identities[i], i, heading.demangled_name(), heading.entry_point(),
               heading.reached(), record.functions[i]);
  }
  Charge(db, project, bytes);
  return {.id = id, .functions = headings.functions_size(), .failed = headings.has_error()};
}

ModuleReader::ModuleReader(Connection& db, ModuleResultId id) : db_(db) {
  Query head = db.Select("SELECT headings, lines FROM module_details WHERE id = ?", id);
  if (!head.Next()) throw Failure{absl::NotFoundError("the module's result has been deleted")};
  head.MergeCompressedInto(0, headings_);
  head.MergeCompressedInto(1, lines_);
  functions_.resize(headings_.functions_size());
  Query row = db.Select(R"sql(
      SELECT position, name, f.id, isa_hash, loads_hash
      FROM module_functions JOIN function_results f ON f.id = function_result_id
      WHERE module_result_id = ?)sql",
                        id);
  while (row.Next()) {
    functions_.at(row.Integer(0)) = {row.Text(1), row.Integer(2), {row.Integer(3), row.Integer(4)}};
  }
}

v1::FunctionResult ModuleReader::Load(size_t position, v1::View view) const {
  v1::FunctionResult function = headings_.functions(position);
  MergeSummary(db_, functions_[position].result, function);
  if (view != v1::VIEW_SUMMARY) {
    Query row =
        db_.Select("SELECT detail FROM function_details WHERE id = ?", functions_[position].result);
    if (row.Next()) row.MergeCompressedInto(0, function);
  }
  ResolveSites(lines_, position, function);
  return function;
}

v1::ModuleResult ModuleReader::LoadAll(v1::View view) const {
  v1::ModuleResult module = headings_;
  if (view == v1::VIEW_STATUS) module.clear_functions();
  for (int i = 0; i < module.functions_size(); ++i) *module.mutable_functions(i) = Load(i, view);
  return module;
}

}  // namespace lanewise::storage
