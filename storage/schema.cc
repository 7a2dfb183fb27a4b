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
  name TEXT NOT NULL UNIQUE,       -- See `ScratchProject` for the names that users cannot give.
  main_branch TEXT NOT NULL DEFAULT 'main',
  main_head TEXT NOT NULL DEFAULT '',
  bytes INTEGER NOT NULL DEFAULT 0 -- About what its rows take.
);

CREATE TABLE commits (
  project_id INTEGER NOT NULL REFERENCES projects,
  id TEXT NOT NULL,
  parents TEXT NOT NULL,           -- With spaces between them.
  subject TEXT NOT NULL,
  PRIMARY KEY (project_id, id)
) WITHOUT ROWID;

CREATE TABLE sources (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  digest TEXT NOT NULL,
  size INTEGER NOT NULL,
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  content BLOB NOT NULL,           -- zstd
  UNIQUE (project_id, digest)
);

-- A module's name with the options that were asked for. Runs repeat these, so they stand once.
CREATE TABLE units (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  name TEXT NOT NULL,
  options BLOB NOT NULL,           -- Options
  UNIQUE (project_id, name, options)
);

CREATE TABLE configurations (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  label TEXT NOT NULL,
  gpu TEXT NOT NULL,               -- Empty for a module that failed before its GPU was known.
  toolchain TEXT NOT NULL,
  global_isel INTEGER NOT NULL,
  UNIQUE (project_id, label)
);

-- What queries filter on, with a column for each metric. Wider values are in the next two tables,
-- so that a scan of this one is quick.
CREATE TABLE function_results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- Null for a result that must not be reused.
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  bytes INTEGER NOT NULL,
  error TEXT,
  findings TEXT NOT NULL,          -- The distinct rules, each between spaces.
  isa_hash INTEGER NOT NULL,
  loads_hash INTEGER NOT NULL,
  UNIQUE (project_id, key)
);

CREATE TABLE function_summaries (
  id INTEGER PRIMARY KEY REFERENCES function_results ON DELETE CASCADE,
  opcodes TEXT NOT NULL,           -- The distinct mnemonics, each between spaces.
  summary BLOB NOT NULL            -- FunctionResult
);

CREATE TABLE function_details (
  id INTEGER PRIMARY KEY REFERENCES function_results ON DELETE CASCADE,
  detail BLOB NOT NULL             -- FunctionResult's bulky fields, zstd
);

CREATE TABLE module_results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- Null for a result that must not be reused.
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  functions INTEGER NOT NULL,
  counted_functions INTEGER NOT NULL, -- Those in `totals`: they are reached, and compiled.
  failed INTEGER NOT NULL,
  unfinished INTEGER NOT NULL,     -- It is not what ships.
  bytes INTEGER NOT NULL,
  totals BLOB NOT NULL,            -- Metrics
  UNIQUE (project_id, key)
);

CREATE TABLE module_details (
  id INTEGER PRIMARY KEY REFERENCES module_results ON DELETE CASCADE,
  headings BLOB NOT NULL,          -- ModuleResult with its functions' headings, zstd
  lines BLOB NOT NULL              -- LineTable, zstd
);

-- The two tables of references grow with every run, so they have no index just for a foreign key.
CREATE TABLE module_functions (
  module_result_id INTEGER NOT NULL REFERENCES module_results ON DELETE CASCADE,
  name TEXT NOT NULL,              -- Its identity from run to run.
  position INTEGER NOT NULL,
  demangled_name TEXT,             -- Null if it is the same as `name`.
  entry_point INTEGER NOT NULL,
  reached INTEGER NOT NULL,
  function_result_id INTEGER NOT NULL,
  PRIMARY KEY (module_result_id, name)
) WITHOUT ROWID;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- A batch with this key joins this run.
  state INTEGER NOT NULL,          -- Run.State
  commit_id TEXT NOT NULL,
  branch TEXT NOT NULL,
  ci_url TEXT NOT NULL,
  arrival INTEGER NOT NULL DEFAULT 0, -- Orders a commit's runs by when each was last sent.
  shards INTEGER NOT NULL,
  received_shards INTEGER NOT NULL DEFAULT 0,
  modules INTEGER NOT NULL DEFAULT 0,
  finished_modules INTEGER NOT NULL DEFAULT 0,
  failed_modules INTEGER NOT NULL DEFAULT 0,
  compiled_functions INTEGER NOT NULL DEFAULT 0,
  reused_functions INTEGER NOT NULL DEFAULT 0,
  next_position INTEGER NOT NULL DEFAULT 0,
  last_finish INTEGER NOT NULL DEFAULT 0,
  -- The run with which it was compared to record regressions, 0 if there was none, or null.
  tracked_against INTEGER,
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  updated_at INTEGER NOT NULL DEFAULT (unixepoch()),
  limits BLOB NOT NULL,            -- Limits
  policy BLOB NOT NULL,            -- Policy
  UNIQUE (project_id, key)
);

-- A shard's modules have consecutive positions, which are never used again in its run.
CREATE TABLE run_shards (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  shard INTEGER NOT NULL,
  first_position INTEGER NOT NULL,
  modules INTEGER NOT NULL,
  PRIMARY KEY (run_id, shard)
) WITHOUT ROWID;

CREATE TABLE run_modules (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  unit_id INTEGER NOT NULL,
  source_id INTEGER NOT NULL,
  result_id INTEGER,
  finish_order INTEGER,            -- Null like `result_id` until the module is done.
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE INDEX run_modules_by_finish ON run_modules (run_id, finish_order);
CREATE INDEX run_modules_by_unit ON run_modules (unit_id, result_id);

-- Written when a run is done.
CREATE TABLE run_totals (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  functions INTEGER NOT NULL,
  failed INTEGER NOT NULL,         -- A module failed for it, or before its GPU was known.
  totals BLOB NOT NULL,            -- Metrics
  PRIMARY KEY (run_id, configuration_id)
) WITHOUT ROWID;

-- A regression outlives its runs.
CREATE TABLE regressions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  module TEXT NOT NULL,
  function TEXT NOT NULL,
  configuration TEXT NOT NULL,
  demangled_name TEXT NOT NULL,
  "check" TEXT NOT NULL,
  message TEXT NOT NULL,
  first_bad_commit TEXT NOT NULL,
  merge_commit TEXT NOT NULL,
  last_good_commit TEXT NOT NULL,
  good_run INTEGER NOT NULL,
  bad_run INTEGER NOT NULL,
  fixed_run INTEGER,
  fixed_commit TEXT NOT NULL,
  note TEXT NOT NULL,              -- Not empty once it is accepted.
  good BLOB NOT NULL               -- FunctionResult: the summary before it.
);
CREATE INDEX regressions_by_run ON regressions (project_id, bad_run);

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash BLOB NOT NULL UNIQUE,       -- The SHA-256 of its secret, which is 256 random bits.
  name TEXT NOT NULL,
  role INTEGER NOT NULL,           -- Role
  project TEXT NOT NULL,           -- Empty for all.
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  revoked INTEGER NOT NULL DEFAULT 0
);

-- Tells this database's queue from those of other servers on the same broker.
CREATE TABLE instance (id TEXT NOT NULL);
INSERT INTO instance VALUES (hex(randomblob(8)));
)sql"});

// docs/history.md documents these. They hold no data, and are made anew with each migration.
constexpr char kViews[] = R"sql(
DROP VIEW IF EXISTS v_runs;
CREATE VIEW v_runs AS
  SELECT r.id AS run, p.name AS project, commit_id, branch,
         datetime(created_at, 'unixepoch') AS created,
         state = 2 AND received_shards = shards AS complete, modules, failed_modules
  FROM runs r JOIN projects p ON p.id = r.project_id WHERE p.name >= ' ';

DROP VIEW IF EXISTS v_functions;
CREATE VIEW v_functions AS
  SELECT run, project, commit_id, branch, u.name AS module, m.name AS function,
         coalesce(m.demangled_name, m.name) AS demangled_name, c.label AS configuration, gpu,
         toolchain, entry_point, reached, error, trim(findings) AS findings,
         trim(opcodes) AS opcodes%s
  FROM v_runs JOIN run_modules rm ON rm.run_id = run JOIN units u ON u.id = rm.unit_id
    JOIN module_results mr ON mr.id = rm.result_id
    JOIN configurations c ON c.id = mr.configuration_id
    JOIN module_functions m ON m.module_result_id = mr.id
    JOIN function_results f ON f.id = m.function_result_id
    LEFT JOIN function_summaries s ON s.id = f.id;

DROP VIEW IF EXISTS v_regressions;
CREATE VIEW v_regressions AS
  SELECT r.id, p.name AS project,
         iif(fixed_run IS NOT NULL, 'fixed', iif(note != '', 'accepted', 'open')) AS state,
         module, function, configuration, "check" AS check_name, message, first_bad_commit,
         last_good_commit, fixed_commit, note
  FROM regressions r JOIN projects p ON p.id = r.project_id;
)sql";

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
  std::string metrics;
  for (const Metric& metric : Metric::All())
    absl::StrAppendFormat(&metrics, R"(, f."%s")", metric.name());
  db.sqlite().exec(absl::StrFormat(kViews, metrics));
}

}  // namespace lanewise::storage
