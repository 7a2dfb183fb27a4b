// The state of one module between its plan and its result. It has no threads and no I/O.
//
// A task that fails takes its engine with it, and says at most which function the engine was on.
// If that function is certainly to blame, it and its callers fail, and the others are tried again
// without them. If not, the task is cut in pieces, until a piece fails by itself.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "lanewise/v1/engine.pb.h"
#include "server/function_records.h"
#include "server/partition.h"

namespace lanewise {

class ModuleJob {
 public:
  // Whether the indexes in a plan are in range. An engine has read untrusted input.
  static bool IsWellFormed(const engine::Plan& plan);

  explicit ModuleJob(engine::Plan plan);

  const std::string& Key(uint32_t function) const { return plan_.functions(function).key(); }
  uint64_t Cost(const engine::CompileWork& work) const;
  uint64_t TotalCost() const;

  // The selected functions that have no result and are in no task.
  std::vector<uint32_t> Open() const;
  // Puts open functions into tasks.
  std::vector<engine::CompileWork> Assign(std::span<const uint32_t> functions, Load load);

  struct Settlement {
    FunctionRecords records;  // To be stored and passed to `Resolve`. Failures have no key.
    std::vector<engine::CompileWork> retries;
  };
  // `records` is `PackUpdates(outcome)`.
  Settlement Settle(const engine::CompileWork& work, const engine::Outcome& outcome,
                    FunctionRecords records);

  void Resolve(uint32_t function, storage::FunctionResultId result, bool compiled);

  bool done() const { return unresolved_ == 0; }
  int compiled() const { return compiled_; }

  // The record has `key` only if another try would end the same way.
  storage::ModuleRecord Finish(const v1::Options& options, const std::string& key) const;

 private:
  engine::CompileWork MakeWork(std::span<const uint32_t> wanted) const;
  bool NeedsWholeModule(std::span<const uint32_t> functions) const;
  void Fail(uint32_t function, const v1::Error& error);
  std::vector<engine::CompileWork> Recover(const engine::CompileWork& work,
                                           const engine::Outcome& outcome);

  engine::Plan plan_;
  Graph callees_;
  Graph callers_;
  std::vector<uint64_t> costs_;
  std::vector<bool> assigned_;
  std::vector<std::optional<storage::FunctionResultId>> results_;
  std::map<uint32_t, v1::Error> failures_;
  std::optional<uint32_t> first_failure_;
  int whole_module_retries_ = 0;
  int unresolved_ = 0;
  int compiled_ = 0;
};

}  // namespace lanewise
