#include "storage/regressions.h"

#include "storage/connection.h"

namespace lanewise::storage {

std::vector<RegressionRecord> ListRegressions(Connection& db, ProjectId project) {
  std::vector<RegressionRecord> records;
  Query row = db.Select(R"sql(
      SELECT id, module, function, configuration, demangled_name, "check", message, first_bad_commit,
             merge_commit, last_good_commit, good_run, bad_run, fixed_run, fixed_commit, note, good
      FROM regressions WHERE project_id = ? ORDER BY id DESC)sql",
                        project);
  while (row.Next()) {
    RegressionRecord& record = records.emplace_back();
    v1::Regression& regression = record.regression;
    regression.set_id(row.Integer(0));
    regression.mutable_function()->set_module(row.Text(1));
    regression.mutable_function()->set_function(row.Text(2));
    regression.mutable_function()->set_configuration(row.Text(3));
    regression.set_demangled_name(row.Text(4));
    regression.set_check(row.Text(5));
    regression.set_message(row.Text(6));
    regression.set_first_bad_commit(row.Text(7));
    regression.set_merge_commit(row.Text(8));
    regression.set_last_good_commit(row.Text(9));
    regression.set_good_run(row.Integer(10));
    regression.set_bad_run(row.Integer(11));
    if (!row.IsNull(12)) record.fixed_run = row.Integer(12);
    regression.set_fixed_commit(row.Text(13));
    regression.set_note(row.Text(14));
    row.MergeInto(15, record.good);
    regression.set_state(record.fixed_run            ? v1::Regression::STATE_FIXED
                         : regression.note().empty() ? v1::Regression::STATE_OPEN
                                                     : v1::Regression::STATE_ACCEPTED);
  }
  return records;
}

int64_t PutRegression(Connection& db, ProjectId project, const RegressionRecord& record) {
  const v1::Regression& r = record.regression;
  db.Execute(
      "REPLACE INTO regressions VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?)",
      r.id(), project, r.function().module(), r.function().function(), r.function().configuration(),
      r.demangled_name(), r.check(), r.message(), r.first_bad_commit(), r.merge_commit(),
      r.last_good_commit(), r.good_run(), r.bad_run(), record.fixed_run, r.fixed_commit(), r.note(),
      record.good);
  return db.sqlite().getLastInsertRowid();
}

void DeleteRegression(Connection& db, int64_t id) {
  db.Execute("DELETE FROM regressions WHERE id = ?", id);
}

void MarkTracked(Connection& db, RunId run, RunId before) {
  db.Execute("UPDATE runs SET tracked_against = ? WHERE id = ?", before, run);
}

}  // namespace lanewise::storage
