#include "storage/eviction.h"

#include "absl/time/clock.h"
#include "lanewise/v1/service.pb.h"
#include "storage/connection.h"

namespace lanewise::storage {
namespace {

// A run that has made no progress for this long belongs to a process that was killed.
constexpr absl::Duration kAbandoned = absl::Hours(24);

// Runs a DELETE that returns the size of each row.
template <typename... Arguments>
int64_t Free(Connection& db, ProjectId project, const std::string& sql, const Arguments&... more) {
  int64_t rows = 0;
  int64_t bytes = 0;
  for (Query row = db.Select(sql, project, more...); row.Next(); ++rows) bytes += row.Integer(0);
  Charge(db, project, -bytes);
  return rows;
}

void CollectGarbage(Connection& db, ProjectId project, int64_t before) {
  Free(db, project, R"sql(
      DELETE FROM module_results WHERE project_id = ?
        AND NOT EXISTS (SELECT 1 FROM run_modules WHERE result_id = module_results.id)
      RETURNING bytes)sql");
  Free(db, project, R"sql(
      DELETE FROM function_results WHERE project_id = ? AND created_at <= ?
        AND NOT EXISTS (SELECT 1 FROM module_functions WHERE function_result_id = function_results.id)
      RETURNING bytes)sql",
       before);
  Free(db, project, R"sql(
      DELETE FROM sources WHERE project_id = ? AND created_at <= ?
        AND NOT EXISTS (SELECT 1 FROM run_modules WHERE source_id = sources.id)
      RETURNING length(content))sql",
       before);
}

}  // namespace

void Charge(Connection& db, ProjectId project, int64_t bytes) {
  db.Execute("UPDATE projects SET bytes = bytes + ? WHERE id = ?", bytes, project);
}

void EvictOldRuns(Connection& db, ProjectId project, int64_t max_bytes, absl::Duration grace) {
  auto size = [&] { return *db.Integer("SELECT bytes FROM projects WHERE id = ?", project); };
  if (size() <= max_bytes) return;
  const int64_t before = absl::ToUnixSeconds(absl::Now() - grace);
  const int64_t abandoned = absl::ToUnixSeconds(absl::Now() - kAbandoned);
  // Collecting garbage scans the project, so runs go an eighth at a time.
  for (int64_t deleted = 1; deleted > 0 && size() > max_bytes / 4 * 3;) {
    deleted = Free(db, project, R"sql(
        DELETE FROM runs WHERE id IN (
          SELECT id FROM runs WHERE project_id = ?1 AND updated_at <= iif(state = ?2, ?3, ?4)
          ORDER BY id LIMIT (SELECT 1 + count(*) / 8 FROM runs WHERE project_id = ?1))
        RETURNING (modules + 1) * ?5)sql",
                   int{v1::Run::STATE_RUNNING}, abandoned, before, kReferenceBytes);
    CollectGarbage(db, project, before);
  }
}

}  // namespace lanewise::storage
