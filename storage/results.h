// Results of functions and modules, addressed within a project by all that can change them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/v1/engine.pb.h"
#include "lanewise/v1/service.pb.h"
#include "storage/blob.h"
#include "storage/sources.h"

namespace lanewise::storage {

using FunctionResultId = int64_t;
using ModuleResultId = int64_t;

// Lets a comparison tell that bulky fields are the same without reading them.
struct DetailHashes {
  int64_t isa = 0;
  int64_t loads = 0;  // Of which loads are scalar, in order.
};

struct FunctionRecord {
  std::optional<std::string> key;  // None for a result that must not be reused.
  v1::FunctionResult summary;
  Blob detail;
  DetailHashes hashes;
  std::string opcodes;  // The distinct mnemonics, each between spaces.
};

std::optional<FunctionResultId> FindFunctionResult(Connection& db, ProjectId project,
                                                   const std::string& key);
// If the key is there already, that result stays.
FunctionResultId PutFunctionResult(Connection& db, ProjectId project, const FunctionRecord& record);

// Without its heading and its locations.
v1::FunctionResult LoadSummary(Connection& db, FunctionResultId id);

struct Configuration {
  std::string label;
  std::string gpu;
  std::string toolchain;
  bool global_isel = false;
};

// The two lists have an entry for each of `headings.functions`, as has `lines.functions`.
struct ModuleRecord {
  std::optional<std::string> key;
  Configuration configuration;
  v1::ModuleResult headings;
  engine::LineTable lines;
  std::vector<FunctionResultId> functions;
  std::vector<std::string> identities;  // Distinct.
};

struct StoredModule {
  ModuleResultId id = 0;
  int functions = 0;
  bool failed = false;
};

std::optional<StoredModule> FindModuleResult(Connection& db, ProjectId project,
                                             const std::string& key);
// Fails with ABORTED if one of the functions' results has been deleted.
StoredModule PutModuleResult(Connection& db, ProjectId project, const ModuleRecord& record);

// Reads a module's result piece by piece, turning sites into source lines.
class ModuleReader {
 public:
  struct Function {
    std::string identity;
    FunctionResultId result = 0;
    DetailHashes hashes;
  };

  ModuleReader(Connection& db, ModuleResultId id);

  // The target, notes and error, and the functions' headings. It has no name.
  const v1::ModuleResult& headings() const { return headings_; }
  // In the module's order.
  const std::vector<Function>& functions() const { return functions_; }

  v1::FunctionResult Load(size_t position, v1::View view) const;
  v1::ModuleResult LoadAll(v1::View view) const;

 private:
  Connection& db_;
  v1::ModuleResult headings_;
  engine::LineTable lines_;
  std::vector<Function> functions_;
};

}  // namespace lanewise::storage
