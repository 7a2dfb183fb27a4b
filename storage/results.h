// Results of functions and modules, addressed within a project by all that can change them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "lanewise/v1/engine.pb.h"
#include "storage/blob.h"
#include "storage/sources.h"

namespace lanewise::storage {

using FunctionResultId = int64_t;
using ModuleResultId = int64_t;

struct FunctionRecord {
  std::optional<std::string> key;  // None for a result that must not be reused.
  v1::FunctionResult summary;
  Blob detail;
};

std::optional<FunctionResultId> FindFunctionResult(Connection& db, ProjectId project,
                                                   const std::string& key);
// If the key is there already, that result stays.
FunctionResultId PutFunctionResult(Connection& db, ProjectId project, const FunctionRecord& record);

struct StoredModule {
  ModuleResultId id = 0;
  int functions = 0;
};

std::optional<StoredModule> FindModuleResult(Connection& db, ProjectId project,
                                             const std::string& key);
// `headings` has one function for each of `functions` and of `lines.functions`. Fails with ABORTED
// if one of the functions' results has been evicted.
StoredModule PutModuleResult(Connection& db, ProjectId project,
                             const std::optional<std::string>& key,
                             const v1::ModuleResult& headings, const engine::LineTable& lines,
                             std::span<const FunctionResultId> functions);

// Puts a module's result together, with its sites turned into source lines. It has no name.
v1::ModuleResult LoadModuleResult(Connection& db, ModuleResultId id, v1::View view);

}  // namespace lanewise::storage
