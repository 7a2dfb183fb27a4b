#include "storage/schema.h"

#include <array>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "proto/metrics.h"

namespace lanewise::storage {
namespace {

constexpr int kApplicationId = 0x4C6E7773;  // "Lnws"

// Migration n takes a database from `user_version` n - 1 to n. One that has been released is never
// edited. Columns named after a message hold it serialised; "zstd" marks those that are compressed.
constexpr auto kMigrations = std::to_array<const char*>({R"sql(
CREATE TABLE projects (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,       -- Empty for the scratch project.
  bytes INTEGER NOT NULL DEFAULT 0 -- About what its rows take.
);

CREATE TABLE sources (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  digest TEXT NOT NULL,
  size INTEGER NOT NULL,
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  content BLOB NOT NULL,           -- zstd
  UNIQUE (project_id, digest)
);

-- Also has a column for each metric.
CREATE TABLE function_results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- Null for a result that must not be reused.
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  bytes INTEGER NOT NULL,
  summary BLOB NOT NULL,           -- FunctionResult
  UNIQUE (project_id, key)
);

CREATE TABLE function_details (
  function_result_id INTEGER PRIMARY KEY REFERENCES function_results ON DELETE CASCADE,
  detail BLOB NOT NULL             -- FunctionResult's bulky fields, zstd
);

CREATE TABLE module_results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- Null for a result that must not be reused.
  functions INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  headings BLOB NOT NULL,          -- ModuleResult with its functions' headings, zstd
  lines BLOB NOT NULL,             -- LineTable, zstd
  UNIQUE (project_id, key)
);

CREATE TABLE module_functions (
  module_result_id INTEGER NOT NULL REFERENCES module_results ON DELETE CASCADE,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  function_result_id INTEGER NOT NULL REFERENCES function_results,
  PRIMARY KEY (module_result_id, position)
) WITHOUT ROWID;
CREATE INDEX module_functions_by_result ON module_functions (function_result_id);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  state INTEGER NOT NULL,          -- Run.State
  modules INTEGER NOT NULL,
  finished_modules INTEGER NOT NULL DEFAULT 0,
  compiled_functions INTEGER NOT NULL DEFAULT 0,
  reused_functions INTEGER NOT NULL DEFAULT 0,
  updated_at INTEGER NOT NULL DEFAULT (unixepoch()),
  limits BLOB NOT NULL             -- Limits
);

CREATE TABLE run_modules (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  source_id INTEGER NOT NULL REFERENCES sources,
  options BLOB NOT NULL,           -- Options
  result_id INTEGER REFERENCES module_results,
  finish_order INTEGER,            -- From 1; null like `result_id` until the module is done.
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE INDEX run_modules_by_finish ON run_modules (run_id, finish_order);
CREATE INDEX run_modules_by_source ON run_modules (source_id);
CREATE INDEX run_modules_by_result ON run_modules (result_id);
)sql"});

std::vector<std::string> MissingMetricColumns(Connection& db) {
  absl::flat_hash_set<std::string> columns;
  for (Query row = db.Select("SELECT name FROM pragma_table_info('function_results')");
       row.Next();) {
    columns.insert(row.Text(0));
  }
  std::vector<std::string> missing;
  for (const Metric& metric : Metric::All()) {
    if (!columns.contains(metric.name())) missing.push_back(metric.name());
  }
  return missing;
}

size_t Version(Connection& db) {
  const int64_t version = db.Integer("PRAGMA user_version").value_or(0);
  if (db.Integer("PRAGMA application_id") != kApplicationId &&
      (version != 0 || db.Integer("SELECT count(*) FROM sqlite_schema") != 0)) {
    throw Failure{
        absl::FailedPreconditionError("it belongs to another program: choose another --db")};
  }
  if (version < 0 || version > std::ssize(kMigrations)) {
    throw Failure{absl::FailedPreconditionError(absl::StrFormat(
        "a newer Lanewise wrote it (format %d, and this one reads up to %d): upgrade, or choose "
        "another --db",
        version, kMigrations.size()))};
  }
  return version;
}

}  // namespace

bool CheckSchema(Connection& db) {
  return Version(db) == kMigrations.size() && MissingMetricColumns(db).empty();
}

void Migrate(Connection& db) {
  for (size_t version = Version(db); version < kMigrations.size(); ++version) {
    db.sqlite().exec(kMigrations[version]);
  }
  db.sqlite().exec(absl::StrFormat("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                   kApplicationId, kMigrations.size()));
  // A new metric needs no migration of its own. Older results did not measure it, so it is null.
  for (const std::string& name : MissingMetricColumns(db)) {
    db.sqlite().exec(absl::StrFormat(R"(ALTER TABLE function_results ADD "%s" INTEGER)", name));
  }
}

}  // namespace lanewise::storage
