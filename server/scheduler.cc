#include "server/scheduler.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "proto/log.h"
#include "proto/status.h"
#include "server/scheduler_job.h"
#include "storage/catalog.h"

namespace lanewise {
namespace {

using storage::Connection;

// A run with no more modules to compile than this goes before the larger ones.
constexpr size_t kMaxInteractiveModules = 8;
constexpr absl::Duration kStorageRetryTime = absl::Seconds(10);
// A compile has no stream on which to say that it waits for a worker, so it fails after this long.
constexpr absl::Duration kEmitPatience = absl::Seconds(5);
constexpr absl::Duration kEmitPollTime = absl::Milliseconds(500);

absl::Status Stopping() { return absl::UnavailableError("the server is stopping"); }

}  // namespace

Scheduler::Scheduler(storage::Database& database, TaskQueue& queue, Fleet& fleet,
                     size_t max_queued_modules,
                     std::function<void(const std::string& project)> on_run_done)
    : database_(database),
      queue_(queue),
      fleet_(fleet),
      max_queued_modules_(max_queued_modules),
      on_run_done_(std::move(on_run_done)),
      deliveries_(queue) {}

absl::StatusOr<storage::RunId> Scheduler::Start(const v1::Batch& batch,
                                                const std::optional<std::string>& key,
                                                bool durable) {
  absl::MutexLock lock(&mutex_);
  if (stopped_) return Stopping();
  const size_t modules = batch.modules_size();
  if (modules > max_queued_modules_) {
    return absl::InvalidArgumentError(
        absl::StrFormat("a batch has at most %d modules: send it in shards", max_queued_modules_));
  }
  // A little room is kept for people, however full batches keep the queue.
  const size_t room =
      max_queued_modules_ + (modules <= kMaxInteractiveModules ? max_queued_modules_ / 10 : 0);
  if (queued_modules_ + modules > room) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the queue is full, with %d of at most %d modules", queued_modules_, max_queued_modules_));
  }
  std::vector<std::shared_ptr<Job>> pending;
  auto create = [&](Connection& db) {
    storage::RunId run =
        storage::AddBatch(db, storage::FindOrCreateProject(db, batch.project()), batch, key);
    // If the run was stuck, its other shards have lost their jobs too.
    pending = FinishFromCache(db, run, stuck_runs_.contains(run) ? 0 : batch.origin().shard());
    return run;
  };
  ASSIGN_OR_RETURN(storage::RunId run,
                   durable ? database_.WriteDurably(create) : database_.Write(create));
  stuck_runs_.erase(run);
  Log(Level::kInfo, "run_accepted",
      {{"run", run},
       {"project", storage::IsScratch(batch.project()) ? "" : batch.project()},
       {"modules", batch.modules_size()},
       {"to_compile", std::ssize(pending)}});
  if (pending.empty()) on_run_done_(batch.project());
  Enqueue(std::move(pending));
  return run;
}

absl::Status Scheduler::Resume() {
  absl::MutexLock lock(&mutex_);
  ASSIGN_OR_RETURN(const std::vector<storage::RunId> runs, database_.Read(storage::UnfinishedRuns));
  for (storage::RunId run : runs) {
    // On a full disk the server still starts, so that runs can be read and deleted.
    if (absl::Status status = Restart(run); !status.ok()) stuck_runs_[run] = {status, absl::Now()};
  }
  return absl::OkStatus();
}

absl::Status Scheduler::Restart(storage::RunId run) {
  std::string project;
  ASSIGN_OR_RETURN(std::vector<std::shared_ptr<Job>> pending, database_.Write([&](Connection& db) {
    const v1::Run stored = storage::GetRun(db, run);
    project = stored.project();
    return stored.state() == v1::Run::STATE_RUNNING ? FinishFromCache(db, run, 0)
                                                    : std::vector<std::shared_ptr<Job>>();
  }));
  Log(Level::kInfo, "run_resumed", {{"run", run}, {"to_compile", std::ssize(pending)}});
  if (pending.empty()) on_run_done_(project);
  Enqueue(std::move(pending));
  ++progress_;
  return absl::OkStatus();
}

absl::Status Scheduler::Cancel(storage::RunId run) {
  absl::MutexLock lock(&mutex_);
  std::vector<std::shared_ptr<Job>> unwanted;
  for (const auto& [name, job] : jobs_) {
    queued_modules_ -= std::erase_if(job->waiters, [&](Job::Waiter w) { return w.run == run; });
    if (job->waiters.empty()) unwanted.push_back(job);
  }
  for (const std::shared_ptr<Job>& job : unwanted) Drop(job);
  deliveries_.Publish();
  stuck_runs_.erase(run);
  ++progress_;
  return database_.Write([&](Connection& db) { storage::CancelRun(db, run); });
}

uint64_t Scheduler::progress() {
  absl::MutexLock lock(&mutex_);
  return progress_;
}

absl::Status Scheduler::WaitForProgress(storage::RunId run, uint64_t seen, absl::Duration timeout) {
  absl::MutexLock lock(&mutex_);
  auto ready = [&] { return stopped_ || progress_ > seen; };
  mutex_.AwaitWithTimeout(absl::Condition(&ready), timeout);
  if (stopped_) return Stopping();
  auto stuck = stuck_runs_.find(run);
  return stuck == stuck_runs_.end() ? absl::OkStatus() : stuck->second.first;
}

absl::StatusOr<v1::CompileResponse> Scheduler::Emit(const v1::CompileRequest& request,
                                                    const std::function<bool()>& cancelled) {
  auto job = std::make_shared<Job>();
  job->module = {.digest = request.module().digest(),
                 .options = request.module().options(),
                 .limits = request.limits()};
  RETURN_IF_ERROR(database_.Write([&](Connection& db) {
    job->module.project = storage::FindOrCreateProject(db, request.project());
    job->module.size = storage::GetSource(db, job->module.project, job->module.digest).size;
  }));
  engine::Task work;
  work.mutable_emit()->set_file_type(request.file_type());

  const std::string& name = job->module.options.toolchain();
  RETURN_IF_ERROR(fleet_.Resolve(name).status());
  absl::Time give_up = absl::Now() + kEmitPatience;
  auto ended = [&] { return stopped_ || job->tasks.empty(); };
  absl::MutexLock lock(&mutex_);
  const absl::Cleanup drop = [&] { Drop(job); };
  job->submission = next_id_++;
  do {
    if (fleet_.Serves(job->fingerprint)) {
      give_up = absl::Now() + kEmitPatience;
    } else if (absl::Now() > give_up) {
      return absl::FailedPreconditionError(fleet_.WhyUnserved(name));
    } else if (auto build = fleet_.Resolve(name);
               build.ok() && build->fingerprint != job->fingerprint) {
      Drop(job);
      job->fingerprint = build->fingerprint;
      AddTask(job, work, 0);
      deliveries_.Publish();
    }
    if (cancelled()) return absl::CancelledError("the call was cancelled");
  } while (!mutex_.AwaitWithTimeout(absl::Condition(&ended), kEmitPollTime));
  if (job->response) return *std::move(job->response);
  return stopped_ ? Stopping()
                  : absl::InternalError("the module could not be read from the database");
}

void Scheduler::Stop() {
  absl::MutexLock lock(&mutex_);
  stopped_ = true;
}

void Scheduler::Tend() {
  const absl::StatusOr<std::map<std::string, size_t>> in_queue = queue_.Count();
  absl::MutexLock lock(&mutex_);
  const std::string problem(in_queue.status().message());
  if (std::exchange(queue_problem_, problem).empty() != problem.empty()) {
    Log(problem.empty() ? Level::kInfo : Level::kError, problem.empty() ? "queue_up" : "queue_down",
        {{"error", problem}});
  }
  if (const size_t pushed = in_queue.ok() ? deliveries_.Reconcile(*in_queue) : 0) {
    Log(Level::kWarning, "tasks_queued_again", {{"tasks", static_cast<int64_t>(pushed)}});
  }
  FollowToolchains();
  for (auto& [run, stuck] : std::exchange(stuck_runs_, {})) {
    if (absl::Now() - stuck.second > kStorageRetryTime) stuck = {Restart(run), absl::Now()};
    if (!stuck.first.ok() && !absl::IsNotFound(stuck.first)) stuck_runs_[run] = stuck;
  }
}

void Scheduler::FollowToolchains() {
  enum class Prospect : uint8_t { kServed, kReplaced, kMissing };
  std::map<std::pair<std::string, std::string>, Prospect> prospects;
  std::vector<std::shared_ptr<Job>> outdated;
  unserved_runs_.clear();
  for (const auto& [name, job] : jobs_) {
    const std::string& toolchain = job->module.options.toolchain();
    auto [prospect, added] =
        prospects.try_emplace({toolchain, job->fingerprint}, Prospect::kServed);
    if (added && !fleet_.Serves(job->fingerprint)) {
      const absl::StatusOr<Toolchain> other = fleet_.Resolve(toolchain);
      prospect->second = other.ok() && fleet_.Serves(other->fingerprint) ? Prospect::kReplaced
                                                                         : Prospect::kMissing;
    }
    if (prospect->second == Prospect::kReplaced) outdated.push_back(job);
    if (prospect->second != Prospect::kMissing) continue;
    for (const Job::Waiter& waiter : job->waiters)
      unserved_runs_[waiter.run] = {.name = toolchain, .fingerprint = job->fingerprint};
  }
  std::set<storage::RunId> runs;
  for (const std::shared_ptr<Job>& job : outdated) {
    for (const Job::Waiter& waiter : job->waiters) runs.insert(waiter.run);
    Drop(job);
  }
  for (storage::RunId run : runs) {
    if (absl::Status status = Restart(run); !status.ok()) stuck_runs_[run] = {status, absl::Now()};
  }
}

std::string Scheduler::WaitingFor(storage::RunId run) {
  absl::MutexLock lock(&mutex_);
  if (auto stuck = stuck_runs_.find(run); stuck != stuck_runs_.end())
    return std::string(stuck->second.first.message());
  auto unserved = unserved_runs_.find(run);
  if (!queue_problem_.empty() || unserved == unserved_runs_.end()) return queue_problem_;
  const Toolchain& toolchain = unserved->second;
  return fleet_.Serves(toolchain.fingerprint) ? "" : fleet_.WhyUnserved(toolchain.name);
}

void Scheduler::Describe(v1::Status& status) {
  absl::MutexLock lock(&mutex_);
  deliveries_.Describe(status);
  if (!status.workers().empty()) status.mutable_workers(0)->set_completed_tasks(completed_locally_);
  status.set_queue_problem(queue_problem_);
  status.set_queued_modules(queued_modules_);
  status.set_max_queued_modules(max_queued_modules_);
  status.set_completed_tasks(completed_tasks_);
  status.set_failed_tasks(failed_tasks_);
  std::set<std::string> missing;
  for (const auto& [run, toolchain] : unserved_runs_) missing.insert(toolchain.name);
  status.mutable_missing_toolchains()->Add(missing.begin(), missing.end());
}

std::vector<std::shared_ptr<Scheduler::Job>> Scheduler::FinishFromCache(Connection& db,
                                                                        storage::RunId run,
                                                                        int shard) const {
  absl::flat_hash_map<std::string, std::string> fingerprints;
  std::vector<std::shared_ptr<Job>> jobs;
  for (storage::PendingModule& module : storage::PendingModules(db, run, shard)) {
    auto [known, added] = fingerprints.try_emplace(module.options.toolchain());
    if (added) {
      // A toolchain that has gone since the run began matches no result, and its run waits for it.
      known->second =
          fleet_.Resolve(known->first).value_or(Toolchain{.fingerprint = "none"}).fingerprint;
    }
    if (auto stored =
            storage::FindModuleResult(db, module.project, ModuleKey(module, known->second))) {
      storage::FinishModule(db, run, module.position, *stored, /*compiled=*/0);
    } else {
      jobs.push_back(
          std::make_shared<Job>(Job{.module = std::move(module), .fingerprint = known->second}));
    }
  }
  return jobs;
}

void Scheduler::Enqueue(std::vector<std::shared_ptr<Job>> jobs) {
  // An engine serves one set of LLVM's options, and not every mix of GPUs, so modules that are
  // alike go together. Among them the largest go first, so that the cores finish together.
  std::ranges::stable_sort(jobs, [](const std::shared_ptr<Job>& a, const std::shared_ptr<Job>& b) {
    const v1::Options& x = a->module.options;
    const v1::Options& y = b->module.options;
    if (!std::ranges::equal(x.llc_options(), y.llc_options())) {
      return std::ranges::lexicographical_compare(x.llc_options(), y.llc_options());
    }
    return std::tuple(a->fingerprint, x.global_isel(), x.mcpu(), b->module.size) <
           std::tuple(b->fingerprint, y.global_isel(), y.mcpu(), a->module.size);
  });
  const uint64_t submission = next_id_++;
  for (const std::shared_ptr<Job>& job : jobs) {
    job->submission = submission;
    job->interactive = jobs.size() <= kMaxInteractiveModules;
    auto [entry, added] = jobs_.try_emplace(job->Name(), job);
    Job& shared = *entry->second;
    if (shared.waiters.insert({job->module.run, job->module.position}).second) ++queued_modules_;
    if (added) {
      AddPlanTask(job);
    } else if (job->interactive && !std::exchange(shared.interactive, true)) {
      // Someone now waits for a module that is far back in a batch.
      for (TaskId task : shared.tasks) queue_.Push({task, shared.fingerprint, Lane::kInteractive});
    }
  }
  deliveries_.Publish();
}

}  // namespace lanewise
