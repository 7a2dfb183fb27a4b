#include "storage/catalog.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "storage/connection.h"

namespace lanewise::storage {
namespace {

const std::string kSelectRuns = R"sql(
    SELECT r.id, p.name, state, modules, finished_modules, failed_modules, compiled_functions,
           reused_functions, shards, received_shards, commit_id, subject, branch, ci_url, created_at
    FROM runs r JOIN projects p ON p.id = r.project_id
    LEFT JOIN commits c ON c.project_id = r.project_id AND c.id = commit_id )sql";

v1::Run ReadRun(const Query& row) {
  v1::Run run;
  run.set_id(row.Integer(0));
  run.set_project(row.Text(1));
  run.set_state(static_cast<v1::Run::State>(row.Int(2)));
  run.set_modules(row.Int(3));
  run.set_finished_modules(row.Int(4));
  run.set_failed_modules(row.Int(5));
  run.mutable_work()->set_compiled_functions(row.Int(6));
  run.mutable_work()->set_reused_functions(row.Int(7));
  run.set_shards(row.Int(8));
  run.set_received_shards(row.Int(9));
  run.set_complete(run.state() == v1::Run::STATE_DONE && run.shards() == run.received_shards());
  run.set_commit(row.Text(10));
  run.set_subject(row.Text(11));
  run.set_branch(row.Text(12));
  run.set_ci_url(row.Text(13));
  run.set_created_at(row.Integer(14));
  return run;
}

// From the columns label, gpu, toolchain and global_isel, which come first.
Configuration ReadConfiguration(const Query& row) {
  return {.label = row.Text(0),
          .gpu = row.Text(1),
          .toolchain = row.Text(2),
          .global_isel = row.Int(3) != 0};
}

}  // namespace

Project GetProject(Connection& db, const std::string& name) {
  Query row = db.Select("SELECT id, main_branch, main_head FROM projects WHERE name = ?", name);
  if (!row.Next()) {
    throw Failure{absl::NotFoundError(
        IsScratch(name)
            ? "there is no such run"
            : absl::StrCat("there is no project \"", name, "\": `lanewise runs` lists them"))};
  }
  return {.id = row.Integer(0), .name = name, .main_branch = row.Text(1), .main_head = row.Text(2)};
}

v1::ListProjectsResponse ListProjects(Connection& db) {
  v1::ListProjectsResponse list;
  Query row = db.Select(R"sql(
      SELECT id, name, main_branch, bytes, (SELECT count(*) FROM runs WHERE project_id = p.id),
             (SELECT count(*) FROM regressions WHERE project_id = p.id AND fixed_run IS NULL AND note = '')
      FROM projects p ORDER BY name)sql");
  while (row.Next()) {
    if (IsScratch(row.Text(1))) continue;
    v1::ListProjectsResponse::Project& project = *list.add_projects();
    project.set_name(row.Text(1));
    project.set_main_branch(row.Text(2));
    project.set_bytes(row.Integer(3));
    project.set_runs(row.Int(4));
    project.set_open_regressions(row.Int(5));
    for (v1::Run& run : ListRuns(db, row.Integer(0), "", INT64_MAX, 1)) {
      *project.mutable_latest_run() = std::move(run);
    }
    for (Query branch = db.Select(R"sql(
             SELECT branch FROM runs WHERE project_id = ? AND branch != ''
             GROUP BY branch ORDER BY max(id) DESC LIMIT 100)sql",
                                  row.Integer(0));
         branch.Next();) {
      project.add_branches(branch.Text(0));
    }
  }
  return list;
}

v1::Run GetRun(Connection& db, RunId run) {
  Query row = db.Select(kSelectRuns + "WHERE r.id = ?", run);
  if (!row.Next()) throw Failure{absl::NotFoundError(absl::StrCat("there is no run ", run))};
  return ReadRun(row);
}

bool RunExists(Connection& db, RunId run) {
  return db.Integer("SELECT 1 FROM runs WHERE id = ?", run).has_value();
}

v1::Policy GetPolicy(Connection& db, RunId run) {
  v1::Policy policy;
  if (Query row = db.Select("SELECT policy FROM runs WHERE id = ?", run); row.Next())
    row.MergeInto(0, policy);
  return policy;
}

std::vector<v1::Run> ListRuns(Connection& db, ProjectId project, const std::string& branch,
                              RunId before, int limit) {
  std::vector<v1::Run> runs;
  // The plus keeps SQLite on the primary key, whose order is the one wanted.
  Query row = db.Select(kSelectRuns +
                            "WHERE +r.project_id = ?1 AND ?2 IN ('', branch) AND r.id < ?3 ORDER "
                            "BY r.id DESC LIMIT ?4",
                        project, branch, before, limit);
  while (row.Next()) runs.push_back(ReadRun(row));
  return runs;
}

std::vector<RunNode> ListRunNodes(Connection& db, ProjectId project) {
  std::vector<RunNode> runs;
  Query row = db.Select(R"sql(
      SELECT id, commit_id, branch, state = ? AND shards = received_shards, created_at, tracked_against,
             configuration_id, ci_url, arrival
      FROM runs LEFT JOIN run_totals ON run_id = id WHERE project_id = ? ORDER BY id, configuration_id)sql",
                        int{v1::Run::STATE_DONE}, project);
  while (row.Next()) {
    if (runs.empty() || runs.back().id != row.Integer(0)) {
      runs.push_back(
          {.id = row.Integer(0),
           .commit = row.Text(1),
           .branch = row.Text(2),
           .complete = row.Int(3) != 0,
           .created_at = row.Integer(4),
           .tracked_against = row.IsNull(5) ? std::nullopt : std::optional(row.Integer(5)),
           .ci_url = row.Text(7),
           .arrival = row.Integer(8)});
    }
    if (!row.IsNull(6)) runs.back().configurations.push_back(row.Integer(6));
  }
  return runs;
}

std::map<int64_t, Configuration> ListConfigurations(Connection& db, ProjectId project) {
  std::map<int64_t, Configuration> configurations;
  Query row = db.Select(
      "SELECT label, gpu, toolchain, global_isel, id FROM configurations WHERE project_id = ?",
      project);
  while (row.Next()) configurations[row.Integer(4)] = ReadConfiguration(row);
  return configurations;
}

std::vector<CommitNode> ListCommits(Connection& db, ProjectId project) {
  std::vector<CommitNode> commits;
  for (Query row = db.Select("SELECT id, parents FROM commits WHERE project_id = ?", project);
       row.Next();) {
    commits.push_back(
        {.id = row.Text(0), .parents = absl::StrSplit(row.Text(1), ' ', absl::SkipEmpty())});
  }
  return commits;
}

bool Matches(const v1::ConfigurationFilter& filter, const Configuration& configuration) {
  auto allows = [](const std::string& wanted, const std::string& actual) {
    return wanted.empty() || wanted == actual;
  };
  return allows(filter.gpu(), configuration.gpu) &&
         allows(filter.toolchain(), configuration.toolchain) &&
         allows(filter.configuration(), configuration.label) &&
         (!filter.has_global_isel() || filter.global_isel() == configuration.global_isel);
}

std::vector<RunModule> ListRunModules(Connection& db, RunId run,
                                      const v1::ConfigurationFilter& filter) {
  std::vector<RunModule> modules;
  Query row = db.Select(R"sql(
      SELECT label, gpu, toolchain, global_isel, name, source_id, result_id, failed, unfinished,
             counted_functions, options, totals
      FROM run_modules JOIN units u ON u.id = unit_id JOIN module_results r ON r.id = result_id
      JOIN configurations c ON c.id = configuration_id WHERE run_id = ? ORDER BY position)sql",
                        run);
  while (row.Next()) {
    RunModule module{.run = run,
                     .name = row.Text(4),
                     .configuration = ReadConfiguration(row),
                     .source = row.Integer(5),
                     .result = row.Integer(6),
                     .failed = row.Int(7) != 0,
                     .unfinished = row.Int(8) != 0,
                     .counted_functions = row.Int(9)};
    // A module that failed before its GPU was known might be for any.
    Configuration tested = module.configuration;
    if (tested.gpu.empty()) tested.gpu = filter.gpu();
    if (!Matches(filter, tested)) continue;
    row.MergeInto(10, module.options);
    row.MergeInto(11, module.totals);
    modules.push_back(std::move(module));
  }
  return modules;
}

v1::Module ReadSubmittedModule(Connection& db, RunId run, ModuleResultId result) {
  Query row = db.Select(R"sql(
      SELECT name, options, content FROM run_modules JOIN units u ON u.id = unit_id
      JOIN sources s ON s.id = source_id WHERE run_id = ? AND result_id = ?)sql",
                        run, result);
  if (!row.Next()) throw Failure{absl::NotFoundError("the module has been deleted")};
  v1::Module module;
  module.set_name(row.Text(0));
  row.MergeInto(1, *module.mutable_options());
  module.set_content(Decompress(row.View(2)));
  return module;
}

std::vector<Sighting> FunctionSightings(Connection& db, ProjectId project,
                                        const std::string& module, const std::string& function) {
  std::vector<Sighting> sightings;
  Query row = db.Select(R"sql(
      SELECT label, gpu, toolchain, global_isel, run_id, function_result_id, failed,
             counted_functions = 0
      FROM units u CROSS JOIN run_modules ON unit_id = u.id
      JOIN module_results r ON r.id = result_id JOIN configurations c ON c.id = configuration_id
      LEFT JOIN module_functions f ON module_result_id = r.id AND f.name = ?
      WHERE u.project_id = ? AND u.name = ?)sql",
                        function, project, module);
  while (row.Next()) {
    sightings.push_back({.run = row.Integer(4),
                         .configuration = ReadConfiguration(row),
                         .result = row.Integer(5),
                         .module_failed = row.Int(6) != 0,
                         .nothing_compiled = row.Int(7) != 0});
  }
  return sightings;
}

std::vector<Sighting> TotalSightings(Connection& db, ProjectId project) {
  std::vector<Sighting> sightings;
  Query row = db.Select(R"sql(
      SELECT label, gpu, toolchain, global_isel, run_id, failed, totals
      FROM runs JOIN run_totals ON run_id = runs.id JOIN configurations c ON c.id = configuration_id
      WHERE runs.project_id = ?)sql",
                        project);
  while (row.Next()) {
    sightings.push_back({.run = row.Integer(4),
                         .configuration = ReadConfiguration(row),
                         .module_failed = row.Int(5) != 0});
    row.MergeInto(6, sightings.back().totals);
  }
  return sightings;
}

}  // namespace lanewise::storage
