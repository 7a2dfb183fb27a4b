// A scheduler's job, for the scheduler's two files.
#pragma once

#include <set>

#include "absl/strings/str_cat.h"
#include "proto/digest.h"
#include "server/scheduler.h"

namespace lanewise {

inline std::string ModuleKey(const storage::PendingModule& module, const std::string& fingerprint) {
  return Sha256(absl::StrCat(fingerprint, " ", module.digest, module.options.SerializeAsString()));
}

struct Scheduler::Job {
  struct Waiter {
    auto operator<=>(const Waiter&) const = default;

    storage::RunId run;
    int position;
  };

  std::string FunctionKey(uint32_t function) const { return fingerprint + state->Key(function); }
  std::string FlightKey(const std::string& key) const {
    return absl::StrCat(module.project, " ", key);
  }
  // Jobs with other limits may end otherwise, so they are not the same work.
  std::string Name() const {
    return FlightKey(ModuleKey(module, fingerprint) + module.limits.SerializeAsString());
  }

  storage::PendingModule module;
  std::string fingerprint;
  uint64_t submission = 0;
  bool interactive = true;
  std::set<Waiter> waiters;  // Empty once the job has ended.
  absl::flat_hash_set<TaskId> tasks;
  std::optional<ModuleJob> state;               // Set once it is planned.
  std::optional<v1::CompileResponse> response;  // For `Emit`.
};

}  // namespace lanewise
