#include "server/scheduler.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/digest.h"
#include "proto/notes.h"
#include "proto/status.h"
#include "storage/catalog.h"
#include "worker/pool/toolchain.h"

namespace lanewise {
namespace {

using storage::Connection;

// A run with no more modules to compile than this goes before the larger ones.
constexpr size_t kMaxInteractiveModules = 8;
// Added to a compile task's cost, so that planned modules end before new ones begin.
constexpr uint64_t kBeforePlans = uint64_t{1} << 40;

std::string ModuleKey(const storage::PendingModule& module, const std::string& fingerprint) {
  return Sha256(absl::StrCat(fingerprint, " ", module.digest, module.options.SerializeAsString()));
}

absl::Status Stopping() { return absl::UnavailableError("the server is stopping"); }

}  // namespace

struct Scheduler::Job {
  struct Waiter {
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
  std::vector<Waiter> waiters;  // Empty once the job has ended.
  absl::flat_hash_set<TaskId> tasks;
  std::optional<ModuleJob> state;               // Set once it is planned.
  std::optional<v1::CompileResponse> response;  // For `Emit`.
};

Scheduler::Scheduler(storage::Database& database, TaskQueue& queue, const Toolchains& toolchains,
                     int workers, size_t max_queued_modules,
                     std::function<void(const std::string& project)> on_run_done)
    : database_(database),
      queue_(queue),
      toolchains_(toolchains),
      workers_(workers),
      max_queued_modules_(max_queued_modules),
      on_run_done_(std::move(on_run_done)) {}

absl::StatusOr<storage::RunId> Scheduler::Start(const v1::Batch& batch,
                                                const std::optional<std::string>& key,
                                                bool durable) {
  absl::MutexLock lock(&mutex_);
  if (stopped_) return Stopping();
  if (queued_modules_ + batch.modules_size() > max_queued_modules_) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the queue holds %d of at most %d modules and cannot take %d more: try "
                        "later, or send fewer",
                        queued_modules_, max_queued_modules_, batch.modules_size()));
  }
  std::vector<std::shared_ptr<Job>> pending;
  auto create = [&](Connection& db) {
    storage::RunId run =
        storage::AddBatch(db, storage::FindOrCreateProject(db, batch.project()), batch, key);
    pending = FinishFromCache(db, run, batch.origin().shard());
    return run;
  };
  ASSIGN_OR_RETURN(storage::RunId run,
                   durable ? database_.WriteDurably(create) : database_.Write(create));
  stuck_runs_.erase(run);
  if (pending.empty()) on_run_done_(batch.project());
  Enqueue(pending);
  return run;
}

absl::Status Scheduler::Resume() {
  absl::MutexLock lock(&mutex_);
  ASSIGN_OR_RETURN(const std::vector<storage::RunId> runs, database_.Read(storage::UnfinishedRuns));
  for (storage::RunId run : runs) {
    ASSIGN_OR_RETURN(std::vector<std::shared_ptr<Job>> pending,
                     database_.Write([&](Connection& db) { return FinishFromCache(db, run, 0); }));
    Enqueue(pending);
  }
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
  Publish();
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
  return stuck == stuck_runs_.end() ? absl::OkStatus() : stuck->second;
}

absl::StatusOr<v1::CompileResponse> Scheduler::Emit(const v1::CompileRequest& request,
                                                    const std::function<bool()>& cancelled) {
  auto job = std::make_shared<Job>();
  job->module = {.digest = request.module().digest(),
                 .options = request.module().options(),
                 .limits = request.limits()};
  ASSIGN_OR_RETURN(const Toolchain toolchain, toolchains_.Find(job->module.options.toolchain()));
  job->fingerprint = toolchain.fingerprint;
  RETURN_IF_ERROR(database_.Write([&](Connection& db) {
    job->module.project = storage::FindOrCreateProject(db, request.project());
    job->module.size = storage::GetSource(db, job->module.project, job->module.digest).size;
  }));
  engine::Task work;
  work.mutable_emit()->set_file_type(request.file_type());

  absl::MutexLock lock(&mutex_);
  job->submission = next_submission_++;
  const TaskId task = AddTask(job, std::move(work), 0);
  Publish();
  auto ready = [&] { return stopped_ || job->tasks.empty(); };
  while (!mutex_.AwaitWithTimeout(absl::Condition(&ready), absl::Milliseconds(20)) &&
         !cancelled()) {
  }
  if (job->response) return *std::move(job->response);
  if (job->tasks.empty())
    return absl::InternalError("the module could not be read from the database");
  RemoveTask(task);
  return stopped_ ? Stopping() : absl::CancelledError("the call was cancelled");
}

void Scheduler::Stop() {
  absl::MutexLock lock(&mutex_);
  stopped_ = true;
}

std::optional<engine::Assignment> Scheduler::Claim(TaskId task) {
  engine::Assignment assignment;
  std::shared_ptr<Job> job;
  {
    absl::MutexLock lock(&mutex_);
    auto found = tasks_.find(task);
    if (found == tasks_.end()) return std::nullopt;
    job = found->second.job;
    *assignment.mutable_task() = found->second.work;
  }
  const storage::PendingModule& module = job->module;
  absl::StatusOr<std::string> content = database_.Read(
      [&](Connection& db) { return storage::ReadSource(db, module.project, module.digest); });
  if (!content.ok()) {
    absl::MutexLock lock(&mutex_);
    Abandon(job, content.status());
    Publish();
    return std::nullopt;
  }
  assignment.mutable_task()->set_content(*std::move(content));
  assignment.mutable_task()->set_digest(module.digest);
  *assignment.mutable_task()->mutable_options() = module.options;
  *assignment.mutable_limits() = module.limits;
  assignment.set_submission(job->submission);
  assignment.set_fingerprint(job->fingerprint);
  return assignment;
}

bool Scheduler::IsNeeded(TaskId task) {
  absl::MutexLock lock(&mutex_);
  return tasks_.contains(task);
}

std::optional<TaskId> Scheduler::Complete(TaskId id, engine::Outcome outcome) {
  FunctionRecords records = PackUpdates(outcome);
  absl::MutexLock lock(&mutex_);
  if (!tasks_.contains(id)) return std::nullopt;
  const Task task = RemoveTask(id);
  std::optional<TaskId> next;
  if (task.work.has_emit()) {
    if (outcome.has_failure()) *outcome.mutable_emitted()->mutable_error() = outcome.failure();
    task.job->response = std::move(*outcome.mutable_emitted());
  } else if (task.work.has_compile()) {
    AcceptCode(task, outcome, std::move(records));
    AdvanceFollowers(task);
  } else {
    AcceptPlan(task.job, std::move(outcome));
    if (!unpublished_.empty()) {
      next = unpublished_.front();
      unpublished_.erase(unpublished_.begin());
    }
  }
  Publish();
  return next;
}

std::vector<std::shared_ptr<Scheduler::Job>> Scheduler::FinishFromCache(Connection& db,
                                                                        storage::RunId run,
                                                                        int shard) const {
  absl::flat_hash_map<std::string, std::string> fingerprints;
  std::vector<std::shared_ptr<Job>> jobs;
  for (storage::PendingModule& module : storage::PendingModules(db, run, shard)) {
    auto [known, added] = fingerprints.try_emplace(module.options.toolchain());
    if (added) {
      // A toolchain that has gone since the run began matches no result, and fails each task.
      known->second = toolchains_.Find(known->first).value_or(Toolchain()).fingerprint;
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

void Scheduler::Enqueue(const std::vector<std::shared_ptr<Job>>& jobs) {
  const uint64_t submission = next_submission_++;
  for (const std::shared_ptr<Job>& job : jobs) {
    job->submission = submission;
    job->interactive = jobs.size() <= kMaxInteractiveModules;
    auto [entry, added] = jobs_.try_emplace(job->Name(), job);
    entry->second->waiters.push_back({job->module.run, job->module.position});
    ++queued_modules_;
    if (added) AddPlanTask(job);
  }
  // A worker may take the first ticket before the last is in the queue.
  std::ranges::stable_sort(unpublished_, std::greater(),
                           [&](TaskId id) { return tasks_[id].cost; });
  Publish();
}

TaskId Scheduler::AddTask(const std::shared_ptr<Job>& job, engine::Task work, uint64_t cost) {
  const TaskId id = next_task_++;
  (work.has_plan() ? unplanned_bytes_ : planned_cost_) += cost;
  for (uint32_t function : work.compile().wanted()) {
    compiling_[job->FlightKey(job->FunctionKey(function))] = id;
  }
  tasks_[id] = {.job = job, .work = std::move(work), .cost = cost};
  job->tasks.insert(id);
  unpublished_.push_back(id);
  return id;
}

void Scheduler::AddPlanTask(const std::shared_ptr<Job>& job) {
  engine::Task work;
  work.mutable_plan();
  AddTask(job, std::move(work), job->module.size);
}

void Scheduler::AddCompileTasks(const std::shared_ptr<Job>& job,
                                std::vector<engine::CompileWork> works) {
  for (engine::CompileWork& compile : works) {
    const uint64_t cost = job->state->Cost(compile);
    engine::Task work;
    *work.mutable_compile() = std::move(compile);
    AddTask(job, std::move(work), cost);
  }
}

Scheduler::Task Scheduler::RemoveTask(TaskId id) {
  Task task = std::move(tasks_.extract(id).mapped());
  (task.work.has_plan() ? unplanned_bytes_ : planned_cost_) -= task.cost;
  for (uint32_t function : task.work.compile().wanted()) {
    compiling_.erase(task.job->FlightKey(task.job->FunctionKey(function)));
  }
  task.job->tasks.erase(id);
  return task;
}

void Scheduler::AcceptPlan(const std::shared_ptr<Job>& job, engine::Outcome outcome) {
  engine::Plan plan = std::move(*outcome.mutable_plan());
  if (!outcome.has_failure() && !ModuleJob::IsWellFormed(plan)) {
    *outcome.mutable_failure() = MakeError(v1::Error::KIND_CRASH, "the engine gave a broken plan");
  }
  if (outcome.has_failure()) {
    plan.Clear();
    v1::Error& error = *plan.mutable_module()->mutable_error();
    error = outcome.failure();
    if (error.kind() != v1::Error::KIND_INPUT) {
      error.set_message("while reading the module, " + error.message());
    }
  }
  if (plan.module().has_target()) {
    plan.mutable_module()->mutable_target()->set_toolchain(job->module.options.toolchain());
  }
  job->state.emplace(std::move(plan));
  Advance(job);
}

void Scheduler::AcceptCode(const Task& task, const engine::Outcome& outcome,
                           FunctionRecords records) {
  const std::shared_ptr<Job>& job = task.job;
  ModuleJob::Settlement settlement =
      job->state->Settle(task.work.compile(), outcome, std::move(records));
  const absl::Status stored = database_.Write([&](Connection& db) {
    for (auto& [function, record] : settlement.records) {
      if (record.key) record.key = job->FunctionKey(function);
      job->state->Resolve(function, storage::PutFunctionResult(db, job->module.project, record),
                          /*compiled=*/true);
    }
  });
  if (!stored.ok()) return Abandon(job, stored);
  AddCompileTasks(job, std::move(settlement.retries));
  if (job->state->done()) Finish(job);
}

void Scheduler::Advance(const std::shared_ptr<Job>& job) {
  ModuleJob& state = *job->state;
  std::vector<uint32_t> missing;
  absl::flat_hash_set<TaskId> followed;
  const absl::Status read = database_.Read([&](Connection& db) {
    for (uint32_t function : state.Open()) {
      const std::string key = job->FunctionKey(function);
      if (auto other = compiling_.find(job->FlightKey(key)); other != compiling_.end()) {
        if (followed.insert(other->second).second) tasks_[other->second].followers.push_back(job);
      } else if (auto result = storage::FindFunctionResult(db, job->module.project, key)) {
        state.Resolve(function, *result, /*compiled=*/false);
      } else {
        missing.push_back(function);
      }
    }
  });
  if (!read.ok()) return Abandon(job, read);
  if (state.done()) return Finish(job);
  // Modules that are not yet planned are taken to be as dense as this one.
  const double density =
      static_cast<double>(state.TotalCost()) / std::max<int64_t>(job->module.size, 1);
  const auto backlog = static_cast<uint64_t>(unplanned_bytes_ * density) + (planned_cost_ / 2);
  AddCompileTasks(job, state.Assign(missing, {.workers = workers_, .backlog = backlog}));
}

void Scheduler::AdvanceFollowers(const Task& task) {
  for (const std::weak_ptr<Job>& follower : task.followers) {
    std::shared_ptr<Job> job = follower.lock();
    if (job != nullptr && !job->waiters.empty() && job->state) Advance(job);
  }
}

void Scheduler::Finish(const std::shared_ptr<Job>& job) {
  const storage::ModuleRecord record =
      job->state->Finish(job->module.options, ModuleKey(job->module, job->fingerprint));
  std::vector<std::string> ended;
  const absl::Status stored = database_.Write([&](Connection& db) {
    const storage::StoredModule module = storage::PutModuleResult(db, job->module.project, record);
    int compiled = job->state->compiled();
    for (const Job::Waiter& waiter : job->waiters) {
      if (storage::FinishModule(db, waiter.run, waiter.position, module,
                                std::exchange(compiled, 0))) {
        ended.push_back(storage::GetRun(db, waiter.run).project());
      }
    }
  });
  if (absl::IsAborted(stored)) {
    job->state.reset();
    return AddPlanTask(job);
  }
  if (!stored.ok()) return Abandon(job, stored);
  Drop(job);
  ++progress_;
  for (const std::string& project : ended) on_run_done_(project);
}

void Scheduler::Abandon(const std::shared_ptr<Job>& job, const absl::Status& why) {
  for (const Job::Waiter& waiter : job->waiters) stuck_runs_[waiter.run] = why;
  Drop(job);
  ++progress_;
}

void Scheduler::Drop(const std::shared_ptr<Job>& job) {
  queued_modules_ -= std::exchange(job->waiters, {}).size();
  if (auto entry = jobs_.find(job->Name()); entry != jobs_.end() && entry->second == job) {
    jobs_.erase(entry);
  }
  while (!job->tasks.empty()) AdvanceFollowers(RemoveTask(*job->tasks.begin()));
}

void Scheduler::Publish() {
  for (TaskId id : std::exchange(unpublished_, {})) {
    auto found = tasks_.find(id);
    if (found == tasks_.end()) continue;
    const Task& task = found->second;
    queue_.Push({.task = id,
                 .interactive = task.job->interactive,
                 .submission = task.job->submission,
                 .cost = task.cost + (task.work.has_plan() ? 0 : kBeforePlans)});
  }
}

}  // namespace lanewise
