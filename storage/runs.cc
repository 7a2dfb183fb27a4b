#include "storage/runs.h"

#include "absl/strings/str_cat.h"
#include "storage/connection.h"
#include "storage/eviction.h"

namespace lanewise::storage {
namespace {

constexpr int kRunning = v1::Run::STATE_RUNNING;
constexpr int kDone = v1::Run::STATE_DONE;
constexpr int kCancelled = v1::Run::STATE_CANCELLED;

}  // namespace

RunId CreateRun(Connection& db, ProjectId project, const v1::Batch& batch) {
  db.Execute("INSERT INTO runs (project_id, state, modules, limits) VALUES (?, ?, ?, ?)", project,
             batch.modules().empty() ? kDone : kRunning, batch.modules_size(), batch.limits());
  const RunId run = db.sqlite().getLastInsertRowid();
  for (int position = 0; const v1::Module& module : batch.modules()) {
    db.Execute(
        "INSERT INTO run_modules (run_id, position, name, source_id, options) VALUES (?, ?, ?, ?, "
        "?)",
        run, position++, module.name(), GetSource(db, project, module.digest()).id,
        module.options());
  }
  Charge(db, project, kReferenceBytes * (batch.modules_size() + 1));
  return run;
}

v1::Run GetRun(Connection& db, RunId run) {
  Query row = db.Select(R"sql(
      SELECT name, state, modules, finished_modules, compiled_functions, reused_functions
      FROM runs JOIN projects ON projects.id = project_id WHERE runs.id = ?)sql",
                        run);
  if (!row.Next()) throw Failure{absl::NotFoundError(absl::StrCat("there is no run ", run))};
  v1::Run message;
  message.set_id(run);
  message.set_project(row.Text(0));
  message.set_state(static_cast<v1::Run::State>(row.Integer(1)));
  message.set_modules(row.Integer(2));
  message.set_finished_modules(row.Integer(3));
  message.mutable_work()->set_compiled_functions(row.Integer(4));
  message.mutable_work()->set_reused_functions(row.Integer(5));
  return message;
}

std::vector<RunId> UnfinishedRuns(Connection& db) {
  std::vector<RunId> runs;
  for (Query row = db.Select("SELECT id FROM runs WHERE state = ? ORDER BY id", kRunning);
       row.Next();) {
    runs.push_back(row.Integer(0));
  }
  return runs;
}

std::vector<PendingModule> PendingModules(Connection& db, RunId run) {
  std::vector<PendingModule> modules;
  Query row = db.Select(R"sql(
      SELECT position, runs.project_id, digest, size, options, limits
      FROM run_modules JOIN runs ON runs.id = run_id JOIN sources ON sources.id = source_id
      WHERE run_id = ? AND finish_order IS NULL)sql",
                        run);
  while (row.Next()) {
    PendingModule& module =
        modules.emplace_back(PendingModule{.run = run,
                                           .position = static_cast<int>(row.Integer(0)),
                                           .project = row.Integer(1),
                                           .digest = row.Text(2),
                                           .size = row.Integer(3)});
    row.MergeInto(4, module.options);
    row.MergeInto(5, module.limits);
  }
  return modules;
}

void FinishModule(Connection& db, RunId run, int position, const StoredModule& result,
                  int compiled) {
  const std::optional<int64_t> order =
      db.Integer("SELECT finished_modules + 1 FROM runs WHERE id = ? AND state = ?", run, kRunning);
  if (!order || db.Execute(R"sql(
      UPDATE run_modules SET result_id = ?, finish_order = ?
      WHERE run_id = ? AND position = ? AND result_id IS NULL)sql",
                           result.id, order, run, position) == 0) {
    return;
  }
  db.Execute(R"sql(
      UPDATE runs SET finished_modules = ?1, state = iif(?1 = modules, ?2, state),
                      compiled_functions = compiled_functions + ?3,
                      reused_functions = reused_functions + ?4, updated_at = unixepoch()
      WHERE id = ?5)sql",
             order, kDone, compiled, result.functions - compiled, run);
}

void CancelRun(Connection& db, RunId run) {
  db.Execute("UPDATE runs SET state = ?, updated_at = unixepoch() WHERE id = ? AND state = ?",
             kCancelled, run, kRunning);
}

std::vector<FinishedModule> FinishedModules(Connection& db, RunId run, int skip) {
  std::vector<FinishedModule> modules;
  Query row = db.Select(R"sql(
      SELECT position, name, result_id FROM run_modules INDEXED BY run_modules_by_finish
      WHERE run_id = ? AND finish_order > ? ORDER BY finish_order)sql",
                        run, skip);
  while (row.Next()) {
    modules.push_back({.position = static_cast<int>(row.Integer(0)),
                       .name = row.Text(1),
                       .result = row.Integer(2)});
  }
  return modules;
}

}  // namespace lanewise::storage
