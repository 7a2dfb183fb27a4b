#include "storage/eviction.h"

#include <vector>

#include "absl/time/clock.h"
#include "lanewise/v1/run.pb.h"
#include "storage/connection.h"

namespace lanewise::storage {
namespace {

// A run that has made no progress for this long belongs to a process that was killed.
constexpr absl::Duration kAbandoned = absl::Hours(24);

// Runs a DELETE that returns the size of each row.
template <typename... Arguments>
void Free(Connection& db, ProjectId project, const std::string& sql, const Arguments&... more) {
  int64_t bytes = 0;
  for (Query row = db.Select(sql, project, more...); row.Next();) bytes += row.Integer(0);
  Charge(db, project, -bytes);
}

int64_t Ago(absl::Duration time) { return absl::ToUnixSeconds(absl::Now() - time); }

}  // namespace

void Charge(Connection& db, ProjectId project, int64_t bytes) {
  db.Execute("UPDATE projects SET bytes = bytes + ? WHERE id = ?", bytes, project);
}

int64_t ProjectBytes(Connection& db, ProjectId project) {
  return *db.Integer("SELECT bytes FROM projects WHERE id = ?", project);
}

void DeleteRun(Connection& db, ProjectId project, int64_t run) {
  // What this run used is garbage at once if no other run uses it.
  db.Execute(R"sql(
      UPDATE sources SET created_at = 0
      WHERE created_at > ? AND id IN (SELECT source_id FROM run_modules WHERE run_id = ?))sql",
             Ago(kAbandoned), run);
  // Another run of its commit may take its place in history.
  db.Execute(R"sql(
      UPDATE runs SET tracked_against = NULL WHERE id IN (
        SELECT other.id FROM runs gone CROSS JOIN runs other USING (project_id, commit_id)
        WHERE gone.id = ? AND gone.commit_id != ''))sql",
             run);
  Free(db, project, "DELETE FROM runs WHERE project_id = ? AND id = ? RETURNING (modules + 1) * ?",
       run, kReferenceBytes);
}

void CollectGarbage(Connection& db, ProjectId project, absl::Duration grace) {
  const std::string references =
      "FROM runs JOIN run_modules ON run_id = runs.id WHERE project_id = ?1";
  const std::string unused =
      "module_results WHERE project_id = ?1 AND id NOT IN (SELECT coalesce(result_id, 0) " +
      references + ")";
  db.Execute(R"sql(
      UPDATE function_results SET created_at = 0 WHERE created_at > ?2 AND id IN (
        SELECT function_result_id FROM module_functions WHERE module_result_id IN (SELECT id FROM )sql" +
                 unused + "))",
             project, Ago(grace));
  Free(db, project, "DELETE FROM " + unused + " RETURNING bytes");
  Free(db, project, R"sql(
      DELETE FROM function_results WHERE project_id = ?1 AND created_at <= ?2 AND id NOT IN (
        SELECT function_result_id FROM module_results m
        JOIN module_functions ON module_result_id = m.id WHERE project_id = ?1)
      RETURNING bytes)sql",
       Ago(grace));
  Free(db, project,
       "DELETE FROM sources WHERE project_id = ?1 AND created_at <= ?2 AND id NOT IN (SELECT "
       "source_id " +
           references + ") RETURNING length(content)",
       Ago(grace));
  db.Execute(R"sql(
      DELETE FROM units WHERE project_id = ?
        AND NOT EXISTS (SELECT 1 FROM run_modules WHERE unit_id = units.id))sql",
             project);
}

void EvictOldRuns(Connection& db, ProjectId project, int64_t max_bytes, absl::Duration grace) {
  if (ProjectBytes(db, project) <= max_bytes) return;
  std::vector<int64_t> old;
  for (Query row = db.Select("SELECT id FROM runs WHERE project_id = ? AND updated_at <= iif(state "
                             "= ?, ?, ?) ORDER BY id",
                             project, int{v1::Run::STATE_RUNNING}, Ago(kAbandoned), Ago(grace));
       row.Next();) {
    old.push_back(row.Integer(0));
  }
  // Collecting garbage scans the project, so runs go an eighth at a time.
  size_t next = 0;
  do {
    for (const size_t end = std::min(old.size(), next + 1 + (old.size() / 8)); next < end; ++next) {
      DeleteRun(db, project, old[next]);
    }
    CollectGarbage(db, project, grace);
  } while (next < old.size() && ProjectBytes(db, project) > max_bytes / 4 * 3);
}

}  // namespace lanewise::storage
