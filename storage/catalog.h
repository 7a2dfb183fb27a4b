// Reading what a project has: its runs, commits, and the modules of each run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/v1/service.pb.h"
#include "storage/runs.h"

namespace lanewise::storage {

struct Project {
  ProjectId id = 0;
  std::string name;
  std::string main_branch;
  std::string main_head;
};

// Fails with NOT_FOUND.
Project GetProject(Connection& db, const std::string& name);
// Without the scratch projects, by name.
v1::ListProjectsResponse ListProjects(Connection& db);

// Fails with NOT_FOUND. `Run.project` is the name in the database, also for a scratch project.
v1::Run GetRun(Connection& db, RunId run);
bool RunExists(Connection& db, RunId run);
v1::Policy GetPolicy(Connection& db, RunId run);
// The latest first, starting below `before`. An empty branch means all.
std::vector<v1::Run> ListRuns(Connection& db, ProjectId project, const std::string& branch,
                              RunId before, int limit);

// What it takes to place a run in history.
struct RunNode {
  RunId id = 0;
  std::string commit;
  std::string branch;
  bool complete = false;
  int64_t created_at = 0;
  std::optional<RunId> tracked_against;
  std::string ci_url;
  int64_t arrival = 0;                  // Among the runs of its commit.
  std::vector<int64_t> configurations;  // In ascending order.
};

// The oldest first.
std::vector<RunNode> ListRunNodes(Connection& db, ProjectId project);

// By id.
std::map<int64_t, Configuration> ListConfigurations(Connection& db, ProjectId project);

struct CommitNode {
  std::string id;
  std::vector<std::string> parents;
};

std::vector<CommitNode> ListCommits(Connection& db, ProjectId project);

// A finished module of a run.
struct RunModule {
  RunId run = 0;
  std::string name;
  v1::Options options;
  Configuration configuration;
  int64_t source = 0;
  ModuleResultId result = 0;
  bool failed = false;
  bool unfinished = false;
  int counted_functions = 0;
  v1::Metrics totals;
};

bool Matches(const v1::ConfigurationFilter& filter, const Configuration& configuration);

// In the order in which they were submitted.
std::vector<RunModule> ListRunModules(Connection& db, RunId run,
                                      const v1::ConfigurationFilter& filter);

// The module of `run` that gave this result, with its content and options.
v1::Module ReadSubmittedModule(Connection& db, RunId run, ModuleResultId result);

// What one run had for a function, or for the whole of a configuration.
struct Sighting {
  RunId run = 0;
  Configuration configuration;
  // 0 if the module has no such function.
  FunctionResultId result = 0;
  bool module_failed = false;
  bool nothing_compiled = false;  // Of the module.
  v1::Metrics totals;
};

// Each run of the project that has this module, in no order.
std::vector<Sighting> FunctionSightings(Connection& db, ProjectId project,
                                        const std::string& module, const std::string& function);
// Each configuration of each run that is done.
std::vector<Sighting> TotalSightings(Connection& db, ProjectId project);

}  // namespace lanewise::storage
