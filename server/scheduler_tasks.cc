// The scheduler's side that workers see: tasks, and what follows from their outcomes.

#include "absl/strings/str_format.h"
#include "proto/log.h"
#include "proto/notes.h"
#include "server/scheduler_job.h"
#include "storage/catalog.h"

namespace lanewise {

using storage::Connection;

TaskSource::Next Scheduler::ClaimFor(Holder holder, TaskId id) {
  engine::Assignment assignment;
  std::shared_ptr<Job> job;
  std::optional<Deliveries::Grant> grant;
  {
    absl::MutexLock lock(&mutex_);
    grant = deliveries_.Claim(id, holder);
    if (!grant) return std::nullopt;
    job = tasks_[id].job;
    *assignment.mutable_task() = tasks_[id].work;
  }
  if (grant->give_up) {
    engine::Outcome outcome;
    *outcome.mutable_failure() =
        MakeError(v1::Error::KIND_SERVICE,
                  absl::StrFormat("%d workers in a row died or vanished while they had this task: "
                                  "check that they have the memory that --max-task-mib allows",
                                  Deliveries::kMaxLosses));
    outcome.set_hopeless(true);
    outcome.set_step(grant->step);
    return CompleteFor(holder, id, std::move(outcome), /*wants_more=*/false);
  }
  const storage::PendingModule& module = job->module;
  absl::StatusOr<std::string> content = database_.Read(
      [&](Connection& db) { return storage::ReadSource(db, module.project, module.digest); });
  if (!content.ok()) {
    absl::MutexLock lock(&mutex_);
    Abandon(job, content.status());
    deliveries_.Publish();
    return std::nullopt;
  }
  assignment.mutable_task()->set_content(*std::move(content));
  assignment.mutable_task()->set_digest(module.digest);
  *assignment.mutable_task()->mutable_options() = module.options;
  *assignment.mutable_limits() = module.limits;
  assignment.set_submission(job->submission);
  assignment.set_fingerprint(job->fingerprint);
  assignment.set_step(grant->step);
  return assignment;
}

bool Scheduler::StillRunning(TaskId task) {
  absl::MutexLock lock(&mutex_);
  deliveries_.Touch(task);
  return tasks_.contains(task);
}

TaskSource::Next Scheduler::CompleteFor(Holder holder, TaskId id, engine::Outcome outcome,
                                        bool wants_more) {
  FunctionRecords records = PackUpdates(outcome);
  {
    absl::MutexLock lock(&mutex_);
    if (!deliveries_.IsCurrent(id, outcome.step())) return std::nullopt;
    ++completed_tasks_;
    completed_locally_ += holder == Holder::kLocal ? 1 : 0;
    failed_tasks_ += outcome.has_failure() ? 1 : 0;
    const Task task = RemoveTask(id);
    if (task.work.has_emit()) {
      if (outcome.has_failure()) *outcome.mutable_emitted()->mutable_error() = outcome.failure();
      task.job->response = std::move(*outcome.mutable_emitted());
    } else if (task.work.has_compile()) {
      AcceptCode(task, outcome, std::move(records));
      AdvanceFollowers(task);
    } else {
      // The longest compile task goes to the engine that has the module parsed.
      AcceptPlan(task.job, std::move(outcome), wants_more ? std::optional(id) : std::nullopt);
    }
    deliveries_.Publish();
  }
  return ClaimFor(holder, id);
}

TaskId Scheduler::AddTask(const std::shared_ptr<Job>& job, engine::Task work, uint64_t cost,
                          std::optional<TaskId> taken_over) {
  const TaskId id = taken_over ? *taken_over : next_id_++;
  const Lane lane = job->interactive  ? Lane::kInteractive
                    : work.has_plan() ? Lane::kBatch
                                      : Lane::kContinuing;
  deliveries_.Add({id, job->fingerprint, lane}, taken_over.has_value());
  (work.has_plan() ? unplanned_bytes_ : planned_cost_) += cost;
  for (uint32_t function : work.compile().wanted()) {
    compiling_[job->FlightKey(job->FunctionKey(function))] = id;
  }
  tasks_[id] = {.job = job, .work = std::move(work), .cost = cost};
  job->tasks.insert(id);
  return id;
}

void Scheduler::AddPlanTask(const std::shared_ptr<Job>& job) {
  engine::Task work;
  work.mutable_plan();
  AddTask(job, std::move(work), job->module.size);
}

void Scheduler::AddCompileTasks(const std::shared_ptr<Job>& job,
                                std::vector<engine::CompileWork> works, std::optional<TaskId> id) {
  for (engine::CompileWork& compile : works) {
    const uint64_t cost = job->state->Cost(compile);
    engine::Task work;
    *work.mutable_compile() = std::move(compile);
    AddTask(job, std::move(work), cost, std::exchange(id, std::nullopt));
  }
}

Scheduler::Task Scheduler::RemoveTask(TaskId id) {
  Task task = std::move(tasks_.extract(id).mapped());
  (task.work.has_plan() ? unplanned_bytes_ : planned_cost_) -= task.cost;
  for (uint32_t function : task.work.compile().wanted()) {
    compiling_.erase(task.job->FlightKey(task.job->FunctionKey(function)));
  }
  task.job->tasks.erase(id);
  deliveries_.Remove(id);
  return task;
}

void Scheduler::AcceptPlan(const std::shared_ptr<Job>& job, engine::Outcome outcome,
                           std::optional<TaskId> id) {
  engine::Plan plan = std::move(*outcome.mutable_plan());
  if (!outcome.has_failure() && !ModuleJob::IsWellFormed(plan)) {
    *outcome.mutable_failure() =
        MakeError(v1::Error::KIND_SERVICE, "the engine gave a broken plan");
  }
  if (outcome.has_failure()) {
    plan.Clear();
    v1::Error& error = *plan.mutable_module()->mutable_error();
    error = outcome.failure();
    if (error.kind() != v1::Error::KIND_INPUT && !outcome.hopeless()) {
      error.set_message("while reading the module, " + error.message());
    }
  }
  if (plan.module().has_target()) {
    plan.mutable_module()->mutable_target()->set_toolchain(job->module.options.toolchain());
  }
  job->state.emplace(std::move(plan));
  Advance(job, id);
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

void Scheduler::Advance(const std::shared_ptr<Job>& job, std::optional<TaskId> id) {
  ModuleJob& state = *job->state;
  std::vector<uint32_t> missing;
  const absl::Status read = database_.Read([&](Connection& db) {
    for (uint32_t function : state.Open()) {
      const std::string key = job->FunctionKey(function);
      if (auto other = compiling_.find(job->FlightKey(key)); other != compiling_.end()) {
        tasks_[other->second].followers.insert(job);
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
  AddCompileTasks(job, state.Assign(missing, {.workers = fleet_.Engines(), .backlog = backlog}),
                  id);
}

void Scheduler::AdvanceFollowers(const Task& task) {
  for (const std::shared_ptr<Job>& job : task.followers) {
    if (!job->waiters.empty() && job->state) Advance(job);
  }
}

void Scheduler::Finish(const std::shared_ptr<Job>& job) {
  const storage::ModuleRecord record =
      job->state->Finish(job->module.options, ModuleKey(job->module, job->fingerprint));
  std::vector<v1::Run> ended;
  const absl::Status stored = database_.Write([&](Connection& db) {
    const storage::StoredModule module = storage::PutModuleResult(db, job->module.project, record);
    int compiled = job->state->compiled();
    for (const Job::Waiter& waiter : job->waiters) {
      if (storage::FinishModule(db, waiter.run, waiter.position, module,
                                std::exchange(compiled, 0))) {
        ended.push_back(storage::GetRun(db, waiter.run));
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
  for (const v1::Run& run : ended) {
    Log(Level::kInfo, "run_done", {{"run", run.id()}, {"failed_modules", run.failed_modules()}});
    on_run_done_(run.project());
  }
}

void Scheduler::Abandon(const std::shared_ptr<Job>& job, const absl::Status& why) {
  for (const Job::Waiter& waiter : job->waiters) {
    if (!stuck_runs_.try_emplace(waiter.run, why, absl::Now()).second) continue;
    Log(Level::kError, "run_stuck", {{"run", waiter.run}, {"error", std::string(why.message())}});
  }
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

}  // namespace lanewise
