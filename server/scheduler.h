// Turns the unfinished modules of runs into tasks, and their outcomes into stored results.
//
// A job is one module with one set of options; all runs that want it wait for the same job. Its
// first task plans it, which gives each function a key. A key that the database has needs nothing.
// One that another job's task is compiling is waited for, and then looked up again. The rest become
// compile tasks.
//
// Only runs and results are in the database. Jobs and tasks are in memory, and after a restart they
// are made again from the runs.
//
// scheduler.cc has the side that runs see, and scheduler_tasks.cc the side that workers see.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "server/deliveries.h"
#include "server/fleet.h"
#include "server/module_job.h"
#include "storage/database.h"
#include "storage/runs.h"
#include "worker/pool/worker_pool.h"

namespace lanewise {

// Thread-safe.
class Scheduler : public TaskSource {
 public:
  Scheduler(storage::Database& database, TaskQueue& queue, Fleet& fleet, size_t max_queued_modules,
            std::function<void(const std::string& project)> on_run_done);

  // Adds a batch to the run that has `key`, or to a new one, and starts it. The batch must be
  // normalised, with its modules uploaded.
  absl::StatusOr<storage::RunId> Start(const v1::Batch& batch,
                                       const std::optional<std::string>& key, bool durable);
  // Starts again the runs that the database has as unfinished.
  absl::Status Resume();
  absl::Status Cancel(storage::RunId run);

  // Counts the modules that have finished, in any run.
  uint64_t progress();
  // Waits for `progress` to pass `seen`. Fails if `run` cannot go on in this process.
  absl::Status WaitForProgress(storage::RunId run, uint64_t seen, absl::Duration timeout);

  // Compiles a whole module, unless `cancelled` comes to hold first.
  absl::StatusOr<v1::CompileResponse> Emit(const v1::CompileRequest& request,
                                           const std::function<bool()>& cancelled);

  // Makes all who wait give up. Unfinished runs stay so in the database.
  void Stop();

  // Makes up for what the queue has lost, moves work whose toolchain has changed to the new build,
  // tries again the runs that storage failed, and notes what each run waits for. A server calls it
  // about twice a second.
  void Tend();
  std::string WaitingFor(storage::RunId run);
  // The first of `status.workers`, if there is one, is the local one.
  void Describe(v1::Status& status);

  Next ClaimFor(Holder holder, TaskId id);
  Next CompleteFor(Holder holder, TaskId id, engine::Outcome outcome, bool wants_more);
  // A remote worker says that it has the task. Returns whether that is still needed.
  bool StillRunning(TaskId task);

  Next Claim(TaskId task) override { return ClaimFor(Holder::kLocal, task); }
  bool IsNeeded(TaskId task) override { return StillRunning(task); }
  Next Complete(TaskId task, engine::Outcome outcome, bool wants_more) override {
    return CompleteFor(Holder::kLocal, task, std::move(outcome), wants_more);
  }

 private:
  struct Job;
  struct Task {
    std::shared_ptr<Job> job;
    engine::Task work;  // Without the module, which stays in the database until a worker needs it.
    uint64_t cost = 0;  // In bytes for a plan, and in instructions otherwise.
    absl::flat_hash_set<std::shared_ptr<Job>> followers;  // Other jobs that want its functions.
  };

  // Finishes the run's modules whose results are stored, and returns jobs for the others.
  std::vector<std::shared_ptr<Job>> FinishFromCache(storage::Connection& db, storage::RunId run,
                                                    int shard) const;

  // All of these are called with `mutex_` held.
  // Where a task may be made, `id` is one for it to take over, with that id's lease.
  absl::Status Restart(storage::RunId run);
  void Enqueue(std::vector<std::shared_ptr<Job>> jobs);
  TaskId AddTask(const std::shared_ptr<Job>& job, engine::Task work, uint64_t cost,
                 std::optional<TaskId> id = {});
  void AddPlanTask(const std::shared_ptr<Job>& job);
  void AddCompileTasks(const std::shared_ptr<Job>& job, std::vector<engine::CompileWork> works,
                       std::optional<TaskId> id = {});
  Task RemoveTask(TaskId id);
  void AcceptPlan(const std::shared_ptr<Job>& job, engine::Outcome outcome,
                  std::optional<TaskId> id);
  void AcceptCode(const Task& task, const engine::Outcome& outcome, FunctionRecords records);
  void Advance(const std::shared_ptr<Job>& job, std::optional<TaskId> id = {});
  void AdvanceFollowers(const Task& task);
  void Finish(const std::shared_ptr<Job>& job);
  void Abandon(const std::shared_ptr<Job>& job, const absl::Status& why);
  void Drop(const std::shared_ptr<Job>& job);
  void FollowToolchains();

  storage::Database& database_;
  TaskQueue& queue_;
  Fleet& fleet_;
  const size_t max_queued_modules_;
  const std::function<void(const std::string&)> on_run_done_;

  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<Job>> jobs_;
  absl::flat_hash_map<TaskId, Task> tasks_;
  absl::flat_hash_map<std::string, TaskId> compiling_;  // By project and function key.
  Deliveries deliveries_;
  absl::flat_hash_map<storage::RunId, std::pair<absl::Status, absl::Time>> stuck_runs_;
  absl::flat_hash_map<storage::RunId, Toolchain> unserved_runs_;
  std::string queue_problem_;
  // Numbers tasks and submissions. It starts from the time, since workers outlive a restart.
  uint64_t next_id_ = absl::ToUnixMicros(absl::Now());
  uint64_t completed_tasks_ = 0;
  uint64_t completed_locally_ = 0;
  uint64_t failed_tasks_ = 0;
  uint64_t progress_ = 0;
  size_t queued_modules_ = 0;
  uint64_t unplanned_bytes_ = 0;
  uint64_t planned_cost_ = 0;
  bool stopped_ = false;
};

}  // namespace lanewise
