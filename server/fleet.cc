#include "server/fleet.h"

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "proto/log.h"

namespace lanewise {

void Fleet::Heard(const engine::HeartbeatRequest& heartbeat) {
  absl::MutexLock lock(&mutex_);
  if (heartbeat.leaving()) {
    if (workers_.erase(heartbeat.worker()) != 0)
      Log(Level::kInfo, "worker_left", {{"worker", heartbeat.name()}});
    return;
  }
  auto [entry, added] = workers_.try_emplace(heartbeat.worker(), Worker{.joined = absl::Now()});
  entry->second.last = heartbeat;
  entry->second.heard = absl::Now();
  if (added)
    Log(Level::kInfo, "worker_joined",
        {{"worker", heartbeat.name()}, {"engines", heartbeat.engines()}});
}

std::vector<Fleet::Worker> Fleet::Live() {
  absl::MutexLock lock(&mutex_);
  std::vector<Worker> live;
  std::erase_if(workers_, [&](const auto& entry) {
    const bool silent = absl::Now() - entry.second.heard > kWorkerSilence;
    silent ? Log(Level::kWarning, "worker_lost", {{"worker", entry.second.last.name()}})
           : live.push_back(entry.second);
    return silent;
  });
  std::ranges::sort(live, std::greater(), [](const Worker& worker) {
    return std::pair(worker.last.problem().empty(), worker.joined);
  });
  return live;
}

absl::StatusOr<Toolchain> Fleet::Resolve(const std::string& name) {
  absl::StatusOr<Toolchain> own = local_.Find(name);
  if (own.ok() && local_engines_ > 0) return own;
  const std::string wanted = name.empty() ? Toolchains::DefaultName() : name;
  for (const Worker& worker : Live()) {
    auto found = worker.last.fingerprints().find(wanted);
    if (found != worker.last.fingerprints().end() && !worker.last.draining()) {
      return Toolchain{.name = wanted, .fingerprint = found->second};
    }
  }
  return own;
}

bool Fleet::Serves(const std::string& fingerprint) {
  auto has_it = [&](const auto& fingerprints) {
    return std::ranges::any_of(fingerprints,
                               [&](const auto& entry) { return entry.second == fingerprint; });
  };
  return (local_engines_ > 0 && has_it(UsableFingerprints(local_))) ||
         std::ranges::any_of(Live(), [&](const Worker& worker) {
           return worker.last.problem().empty() && has_it(worker.last.fingerprints());
         });
}

std::string Fleet::WhyUnserved(const std::string& toolchain) {
  for (const Worker& worker : Live()) {
    if (worker.last.problem().empty() || !worker.last.fingerprints().contains(toolchain)) continue;
    return absl::StrFormat("the worker %s has the toolchain %s, but takes no tasks: %s",
                           worker.last.name(), toolchain, worker.last.problem());
  }
  return "no worker has the toolchain " + toolchain;
}

int Fleet::Engines() {
  absl::MutexLock lock(&mutex_);
  int engines = local_engines_;
  for (const auto& [id, worker] : workers_)
    engines += worker.last.draining() || !worker.last.problem().empty() ? 0 : worker.last.engines();
  return engines;
}

v1::ListToolchainsResponse Fleet::ListToolchains() {
  v1::ListToolchainsResponse list = local_.List();
  for (const Worker& worker : Live()) {
    for (const auto& [name, fingerprint] : worker.last.fingerprints()) {
      if (std::ranges::any_of(list.toolchains(), [&](const auto& known) {
            return known.name() == name && known.fingerprint() == fingerprint;
          })) {
        continue;
      }
      v1::ListToolchainsResponse::Toolchain& entry = *list.add_toolchains();
      entry.set_name(name);
      entry.set_fingerprint(fingerprint);
      entry.set_engine("on " + worker.last.name());
    }
  }
  return list;
}

void Fleet::Describe(v1::Status& status) {
  for (const Worker& worker : Live()) {
    v1::Status::Worker& entry = *status.add_workers();
    entry.set_name(worker.last.name());
    entry.set_engines(worker.last.engines());
    entry.set_running_tasks(worker.last.running_tasks_size());
    entry.set_completed_tasks(worker.last.completed_tasks());
    for (const auto& [name, fingerprint] : worker.last.fingerprints()) entry.add_toolchains(name);
    std::ranges::sort(*entry.mutable_toolchains());
    entry.set_started_at(absl::ToUnixSeconds(worker.joined));
    entry.set_draining(worker.last.draining());
    entry.set_problem(worker.last.problem());
  }
}

}  // namespace lanewise
