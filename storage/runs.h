// Runs: lists of references to sources and, once they are done, to results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lanewise/v1/service.pb.h"
#include "storage/results.h"

namespace lanewise::storage {

using RunId = int64_t;

// The batch's modules must be named by digest. Fails with NOT_FOUND if the project lacks one.
RunId CreateRun(Connection& db, ProjectId project, const v1::Batch& batch);

// Fails with NOT_FOUND.
v1::Run GetRun(Connection& db, RunId run);

std::vector<RunId> UnfinishedRuns(Connection& db);

struct PendingModule {
  RunId run = 0;
  int position = 0;
  ProjectId project = 0;
  std::string digest;
  int64_t size = 0;
  v1::Options options;
  v1::Limits limits;
};

std::vector<PendingModule> PendingModules(Connection& db, RunId run);

// `compiled` of the result's functions were compiled for this run. The run is done with its last
// module. Does nothing if the module is finished already, or the run is no longer running.
void FinishModule(Connection& db, RunId run, int position, const StoredModule& result,
                  int compiled);

// Does nothing to a run that has ended.
void CancelRun(Connection& db, RunId run);

struct FinishedModule {
  int position = 0;
  std::string name;
  ModuleResultId result = 0;
};

// The modules that finished after the first `skip`, in the order in which they did.
std::vector<FinishedModule> FinishedModules(Connection& db, RunId run, int skip);

}  // namespace lanewise::storage
