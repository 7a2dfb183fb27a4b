#include "storage/runs.h"

#include <map>

#include "absl/strings/str_join.h"
#include "proto/metrics.h"
#include "storage/connection.h"
#include "storage/eviction.h"

namespace lanewise::storage {
namespace {

constexpr int kRunning = v1::Run::STATE_RUNNING;
constexpr int kDone = v1::Run::STATE_DONE;
constexpr int kCancelled = v1::Run::STATE_CANCELLED;

// Joins run ?1's modules, as m, to their shards, as s, and keeps shard ?2 or all.
const std::string kModulesOfShard = R"sql(
    JOIN run_shards s ON s.run_id = m.run_id AND m.position - s.first_position BETWEEN 0 AND s.modules - 1
    WHERE m.run_id = ?1 AND ?2 IN (0, s.shard))sql";

void RecordOrigin(Connection& db, ProjectId project, const v1::Origin& origin) {
  for (const v1::Commit& commit : origin.commits()) {
    db.Execute("INSERT OR IGNORE INTO commits VALUES (?, ?, ?, ?)", project, commit.id(),
               absl::StrJoin(commit.parents(), " "), commit.subject());
  }
  db.Execute(R"sql(
      UPDATE projects SET main_branch = iif(?1 = '', main_branch, ?1),
                          main_head = iif(?2 = '' AND ?1 IN ('', main_branch), main_head, ?2)
      WHERE id = ?3 AND (?1 != '' OR ?2 != ''))sql",
             origin.main_branch(), origin.main_head(), project);
}

// A cancelled run also loses the shards that it did not finish.
void RemoveShard(Connection& db, ProjectId project, RunId run, int shard) {
  const std::string doomed = R"sql(
      SELECT shard FROM run_shards s WHERE run_id = ?1 AND (shard = ?2 OR (
        (SELECT state FROM runs WHERE id = ?1) = ?3 AND EXISTS (
          SELECT 1 FROM run_modules WHERE run_id = ?1 AND finish_order IS NULL
            AND position - s.first_position BETWEEN 0 AND s.modules - 1))))sql";
  db.Execute("DELETE FROM run_shards WHERE run_id = ?1 AND shard IN (" + doomed + ")", run, shard,
             kCancelled);
  const int removed = db.Execute(R"sql(
      DELETE FROM run_modules WHERE run_id = ?1 AND NOT EXISTS (
        SELECT 1 FROM run_shards s
        WHERE s.run_id = ?1 AND position - first_position BETWEEN 0 AND modules - 1))sql",
                                 run);
  Charge(db, project, -removed * kReferenceBytes);
  db.Execute("DELETE FROM run_totals WHERE run_id = ?", run);
  db.Execute(
      "UPDATE runs SET tracked_against = NULL WHERE project_id = ? AND ? IN (id, tracked_against)",
      project, run);
  db.Execute(R"sql(
      UPDATE runs SET compiled_functions = 0, (modules, finished_modules, failed_modules, reused_functions) = (
        SELECT count(*), count(r.id), total(failed), total(functions)
        FROM run_modules LEFT JOIN module_results r ON r.id = result_id WHERE run_id = ?1)
      WHERE id = ?1 AND ?2 > 0)sql",
             run, removed);
}

int64_t FindOrCreateUnit(Connection& db, ProjectId project, const v1::Module& module) {
  if (auto id = db.Integer("SELECT id FROM units WHERE project_id = ? AND name = ? AND options = ?",
                           project, module.name(), module.options())) {
    return *id;
  }
  db.Execute("INSERT INTO units (project_id, name, options) VALUES (?, ?, ?)", project,
             module.name(), module.options());
  return db.sqlite().getLastInsertRowid();
}

bool EndIfFinished(Connection& db, RunId run) {
  if (db.Execute("UPDATE runs SET state = ? WHERE id = ? AND finished_modules = modules", kDone,
                 run) == 0) {
    return false;
  }
  for (const v1::Totals& totals : SumTotals(db, run)) {
    db.Execute(R"sql(
        INSERT INTO run_totals SELECT ?1, c.id, ?2, failed_modules > 0 AND EXISTS (
            SELECT 1 FROM run_modules JOIN module_results m ON m.id = result_id
            JOIN configurations own ON own.id = configuration_id
            WHERE run_id = ?1 AND failed AND (own.id = c.id OR own.gpu = '')), ?3
        FROM runs r JOIN configurations c USING (project_id) WHERE r.id = ?1 AND label = ?4)sql",
               run, totals.functions(), totals.metrics(), totals.configuration());
  }
  return true;
}

}  // namespace

RunId AddBatch(Connection& db, ProjectId project, const v1::Batch& batch,
               const std::optional<std::string>& key) {
  const v1::Origin& origin = batch.origin();
  RecordOrigin(db, project, origin);
  const int shard = std::max(origin.shard(), 1U);
  std::optional<RunId> run =
      db.Integer("SELECT id FROM runs WHERE project_id = ? AND key = ?", project, AsBytes(key));
  if (run) {
    RemoveShard(db, project, *run, shard);
  } else {
    db.Execute(R"sql(
        INSERT INTO runs (project_id, key, state, commit_id, branch, ci_url, shards, limits, policy)
        VALUES (?, ?, ?, ?, ?, '', ?, '', ''))sql",
               project, AsBytes(key), kRunning, origin.commit(), origin.branch(),
               std::max(origin.shards(), 1U));
    run = db.sqlite().getLastInsertRowid();
    Charge(db, project, kReferenceBytes);
  }

  int64_t position = *db.Integer("SELECT next_position FROM runs WHERE id = ?", run);
  db.Execute("INSERT INTO run_shards VALUES (?, ?, ?, ?)", run, shard, position,
             batch.modules_size());
  for (const v1::Module& module : batch.modules()) {
    db.Execute("INSERT INTO run_modules (run_id, position, unit_id, source_id) VALUES (?, ?, ?, ?)",
               run, position++, FindOrCreateUnit(db, project, module),
               GetSource(db, project, module.digest()).id);
  }
  db.Execute(R"sql(
      UPDATE runs SET state = ?2, modules = modules + ?3, next_position = ?4, limits = ?6, policy = ?7,
                      ci_url = iif(?5 = '', ci_url, ?5), updated_at = unixepoch(),
                      arrival = iif(commit_id = '', 0, (
                        SELECT max(arrival) + 1 FROM runs other
                        WHERE other.project_id = runs.project_id AND other.commit_id = runs.commit_id)),
                      received_shards = (SELECT count(*) FROM run_shards WHERE run_id = ?1)
      WHERE id = ?1)sql",
             run, kRunning, batch.modules_size(), position, origin.ci_url(), batch.limits(),
             origin.policy());
  Charge(db, project, kReferenceBytes * batch.modules_size());
  EndIfFinished(db, *run);
  return *run;
}

std::vector<RunId> UnfinishedRuns(Connection& db) {
  std::vector<RunId> runs;
  for (Query row = db.Select("SELECT id FROM runs WHERE state = ? ORDER BY id", kRunning);
       row.Next();) {
    runs.push_back(row.Integer(0));
  }
  return runs;
}

std::vector<PendingModule> PendingModules(Connection& db, RunId run, int shard) {
  std::vector<PendingModule> modules;
  Query row = db.Select(R"sql(
      SELECT position, runs.project_id, digest, size, options, limits
      FROM run_modules m JOIN runs ON runs.id = m.run_id JOIN sources ON sources.id = source_id
      JOIN units ON units.id = unit_id)sql" +
                            kModulesOfShard + " AND finish_order IS NULL ORDER BY position",
                        run, shard);
  while (row.Next()) {
    PendingModule& module = modules.emplace_back(PendingModule{.run = run,
                                                               .position = row.Int(0),
                                                               .project = row.Integer(1),
                                                               .digest = row.Text(2),
                                                               .size = row.Integer(3)});
    row.MergeInto(4, module.options);
    row.MergeInto(5, module.limits);
  }
  return modules;
}

bool FinishModule(Connection& db, RunId run, int position, const StoredModule& result,
                  int compiled) {
  const std::optional<int64_t> order =
      db.Integer("SELECT last_finish + 1 FROM runs WHERE id = ? AND state = ?", run, kRunning);
  if (!order || db.Execute(R"sql(
      UPDATE run_modules SET result_id = ?, finish_order = ?
      WHERE run_id = ? AND position = ? AND result_id IS NULL)sql",
                           result.id, order, run, position) == 0) {
    return false;
  }
  db.Execute(R"sql(
      UPDATE runs SET last_finish = ?, finished_modules = finished_modules + 1,
                      failed_modules = failed_modules + ?, compiled_functions = compiled_functions + ?,
                      reused_functions = reused_functions + ?, updated_at = unixepoch()
      WHERE id = ?)sql",
             order, result.failed, compiled, result.functions - compiled, run);
  return EndIfFinished(db, run);
}

void CancelRun(Connection& db, RunId run) {
  db.Execute("UPDATE runs SET state = ?, updated_at = unixepoch() WHERE id = ? AND state = ?",
             kCancelled, run, kRunning);
}

std::vector<FinishedModule> FinishedModules(Connection& db, RunId run, int shard, int64_t after) {
  std::vector<FinishedModule> modules;
  Query row = db.Select(R"sql(
      SELECT finish_order, position - first_position, name, result_id, shard
      FROM run_modules m INDEXED BY run_modules_by_finish JOIN units ON units.id = unit_id)sql" +
                            kModulesOfShard + " AND finish_order > ?3 ORDER BY finish_order",
                        run, shard, after);
  while (row.Next()) {
    modules.push_back({.order = row.Integer(0),
                       .shard = row.Int(4),
                       .index = row.Int(1),
                       .name = row.Text(2),
                       .result = row.Integer(3)});
  }
  return modules;
}

bool HasPendingModules(Connection& db, RunId run, int shard) {
  return db
      .Integer("SELECT 1 FROM run_modules m INDEXED BY run_modules_by_finish" + kModulesOfShard +
                   " AND finish_order IS NULL",
               run, shard)
      .has_value();
}

std::vector<v1::Totals> SumTotals(Connection& db, RunId run) {
  std::map<std::string, v1::Totals> sums;
  Query row = db.Select(R"sql(
      SELECT label, counted_functions, totals FROM run_modules
      JOIN module_results r ON r.id = result_id JOIN configurations c ON c.id = configuration_id
      WHERE run_id = ? AND gpu != '')sql",
                        run);
  while (row.Next()) {
    v1::Totals& sum = sums[row.Text(0)];
    sum.set_functions(sum.functions() + row.Integer(1));
    v1::Metrics metrics;
    row.MergeInto(2, metrics);
    AddMetrics(metrics, *sum.mutable_metrics());
  }
  std::vector<v1::Totals> totals;
  for (auto& [label, sum] : sums) {
    sum.set_configuration(label);
    totals.push_back(std::move(sum));
  }
  return totals;
}

}  // namespace lanewise::storage
