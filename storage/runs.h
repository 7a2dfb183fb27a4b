// A run from its first batch to its end: a list of references to sources and then to results.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/v1/service.pb.h"
#include "storage/results.h"

namespace lanewise::storage {

using RunId = int64_t;

// Adds a batch to the run that has `key`, where it replaces its shard, or else to a new run. Its
// modules must be named by digest. Fails with NOT_FOUND if the project lacks one.
RunId AddBatch(Connection& db, ProjectId project, const v1::Batch& batch,
               const std::optional<std::string>& key);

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

// Here and below, a `shard` of 0 means all.
std::vector<PendingModule> PendingModules(Connection& db, RunId run, int shard);

// `compiled` of the result's functions were compiled for this run. Returns whether that was its
// last module. Does nothing if the module is finished or replaced, or the run is not running.
bool FinishModule(Connection& db, RunId run, int position, const StoredModule& result,
                  int compiled);

// Does nothing to a run that has ended.
void CancelRun(Connection& db, RunId run);

struct FinishedModule {
  int64_t order = 0;
  int shard = 0;
  int index = 0;  // In its batch.
  std::string name;
  ModuleResultId result = 0;
};

// The modules that finished after the one whose `order` is `after`, in that order.
std::vector<FinishedModule> FinishedModules(Connection& db, RunId run, int shard, int64_t after);
bool HasPendingModules(Connection& db, RunId run, int shard);

// Over the modules that have finished, for each configuration.
std::vector<v1::Totals> SumTotals(Connection& db, RunId run);

}  // namespace lanewise::storage
