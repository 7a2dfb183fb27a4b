#include "storage/results.h"

#include "absl/strings/str_cat.h"
#include "proto/locations.h"
#include "proto/metrics.h"
#include "storage/connection.h"
#include "storage/eviction.h"

namespace lanewise::storage {
namespace {

std::optional<Bytes> AsBytes(const std::optional<std::string>& key) {
  return key ? std::optional(Bytes{*key}) : std::nullopt;
}

const std::string& InsertFunctionSql() {
  static const std::string* const sql = [] {
    std::string columns = "project_id, key, bytes, summary";
    std::string values = "?, ?, ?, ?";
    for (const Metric& metric : Metric::All()) {
      absl::StrAppend(&columns, ", \"", metric.name(), "\"");
      values += ", ?";
    }
    return new std::string(
        absl::StrCat("INSERT INTO function_results (", columns, ") VALUES (", values, ")"));
  }();
  return *sql;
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
  const int64_t bytes =
      kReferenceBytes + record.summary.ByteSizeLong() + record.detail.bytes.size();
  Query insert =
      db.Select(InsertFunctionSql(), project, AsBytes(record.key), bytes, record.summary);
  for (const Metric& metric : Metric::All()) insert.Bind(metric.Get(record.summary.metrics()));
  insert.Next();
  const FunctionResultId id = db.sqlite().getLastInsertRowid();
  db.Execute("INSERT INTO function_details VALUES (?, ?)", id, record.detail);
  Charge(db, project, bytes);
  return id;
}

std::optional<StoredModule> FindModuleResult(Connection& db, ProjectId project,
                                             const std::string& key) {
  Query row = db.Select("SELECT id, functions FROM module_results WHERE project_id = ? AND key = ?",
                        project, Bytes{key});
  if (!row.Next()) return std::nullopt;
  return StoredModule{.id = row.Integer(0), .functions = static_cast<int>(row.Integer(1))};
}

StoredModule PutModuleResult(Connection& db, ProjectId project,
                             const std::optional<std::string>& key,
                             const v1::ModuleResult& headings, const engine::LineTable& lines,
                             std::span<const FunctionResultId> functions) {
  if (key) {
    if (auto found = FindModuleResult(db, project, *key)) return *found;
  }
  const Blob packed_headings = Blob::Compress(headings.SerializeAsString());
  const Blob packed_lines = Blob::Compress(lines.SerializeAsString());
  const int64_t bytes = (kReferenceBytes * (1 + functions.size())) + packed_headings.bytes.size() +
                        packed_lines.bytes.size();
  db.Execute(
      "INSERT INTO module_results (project_id, key, functions, bytes, headings, lines) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      project, AsBytes(key), functions.size(), bytes, packed_headings, packed_lines);
  const ModuleResultId id = db.sqlite().getLastInsertRowid();
  for (int i = 0; i < headings.functions_size(); ++i) {
    if (db.Execute(
            "INSERT INTO module_functions SELECT ?, ?, ?, id FROM function_results WHERE id = ?",
            id, i, headings.functions(i).name(), functions[i]) == 0) {
      throw Failure{absl::AbortedError("a function's result was evicted while it was in use")};
    }
  }
  Charge(db, project, bytes);
  return {.id = id, .functions = headings.functions_size()};
}

v1::ModuleResult LoadModuleResult(Connection& db, ModuleResultId id, v1::View view) {
  v1::ModuleResult module;
  engine::LineTable lines;
  Query head = db.Select("SELECT headings, lines FROM module_results WHERE id = ?", id);
  if (!head.Next()) throw Failure{absl::NotFoundError("the module's result has been deleted")};
  head.MergeCompressedInto(0, module);
  head.MergeCompressedInto(1, lines);

  Query row = db.Select(R"sql(
      SELECT position, summary, iif(?2, (SELECT detail FROM function_details d
                                         WHERE d.function_result_id = f.id), NULL)
      FROM module_functions m JOIN function_results f ON f.id = m.function_result_id
      WHERE module_result_id = ?1)sql",
                        id, view != v1::VIEW_SUMMARY);
  while (row.Next()) {
    const int position = row.Integer(0);
    v1::FunctionResult& function = module.mutable_functions()->at(position);
    row.MergeInto(1, function);
    if (!row.IsNull(2)) row.MergeCompressedInto(2, function);
    ResolveSites(lines, position, function);
  }
  return module;
}

}  // namespace lanewise::storage
