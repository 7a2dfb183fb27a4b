// Filtering and sorting the functions of runs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/runs.h"

namespace lanewise::storage {

// `runs` has the latest first. The request's own `project`, `run.name` and `earlier_runs` are not
// read. Fails with INVALID_ARGUMENT for a condition or an order that it does not know.
absl::StatusOr<v1::QueryResponse> QueryFunctions(Connection& db, std::span<const RunId> runs,
                                                 const v1::QueryRequest& request);

struct NamedFunction {
  v1::FunctionId id;
  std::string demangled_name;
  ModuleResultId module = 0;
  int position = 0;
};

// The functions of a run that `id` can mean. `id.function` may be an identity or, if nothing has
// that identity, a demangled name with or without its parameters. Empty fields match all.
std::vector<NamedFunction> FindFunctions(Connection& db, RunId run, const v1::FunctionId& id,
                                         const v1::ConfigurationFilter& filter);

}  // namespace lanewise::storage
