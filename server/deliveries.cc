#include "server/deliveries.h"

#include "absl/time/clock.h"
#include "proto/log.h"
#include "server/fleet.h"

namespace lanewise {

bool Deliveries::Delivery::IsHeld(absl::Time now) const {
  return holder == Holder::kLocal || (holder && now - heard < kWorkerSilence);
}

void Deliveries::Add(Ticket ticket, bool in_hand) {
  const TaskId task = ticket.task;
  if (!in_hand) unpublished_.push_back(task);
  tasks_[task] = {.ticket = std::move(ticket), .step = ++steps_};
}

void Deliveries::Publish() {
  for (TaskId task : std::exchange(unpublished_, {})) {
    if (auto found = tasks_.find(task); found != tasks_.end()) queue_.Push(found->second.ticket);
  }
}

std::optional<Deliveries::Grant> Deliveries::Claim(TaskId task, Holder holder) {
  auto found = tasks_.find(task);
  const absl::Time now = absl::Now();
  if (found == tasks_.end() || found->second.IsHeld(now)) return std::nullopt;
  Delivery& delivery = found->second;
  if (delivery.holder) {
    ++losses_;
    Log(Level::kWarning, "task_lost",
        {{"task", static_cast<int64_t>(task)}, {"times", ++delivery.losses}});
  }
  delivery.holder = holder;
  delivery.heard = now;
  return Grant{.step = delivery.step, .give_up = delivery.losses >= kMaxLosses};
}

bool Deliveries::IsCurrent(TaskId task, uint64_t step) const {
  auto found = tasks_.find(task);
  return found != tasks_.end() && found->second.step == step;
}

void Deliveries::Touch(TaskId task) {
  if (auto found = tasks_.find(task); found != tasks_.end()) found->second.heard = absl::Now();
}

// The count was taken a moment ago, so one shortfall may only be tickets on their way.
size_t Deliveries::Reconcile(const std::map<std::string, size_t>& in_queue) {
  const absl::Time now = absl::Now();
  std::map<std::string_view, std::vector<TaskId>> waiting;
  for (const auto& [task, delivery] : tasks_) {
    if (!delivery.IsHeld(now)) waiting[delivery.ticket.fingerprint].push_back(task);
  }
  const std::set<std::string> earlier = std::exchange(short_last_time_, {});
  size_t pushed = 0;
  for (auto& [view, tasks] : waiting) {
    const std::string fingerprint(view);
    if (auto count = in_queue.find(fingerprint);
        count != in_queue.end() && count->second >= tasks.size())
      continue;
    if (!earlier.contains(fingerprint)) {
      short_last_time_.insert(fingerprint);
      continue;
    }
    std::ranges::sort(tasks);
    for (TaskId task : tasks) queue_.Push(tasks_[task].ticket);
    pushed += tasks.size();
  }
  return pushed;
}

void Deliveries::Describe(v1::Status& status) const {
  const absl::Time now = absl::Now();
  uint32_t local = 0;
  for (const auto& [task, delivery] : tasks_) {
    local += delivery.holder == Holder::kLocal ? 1 : 0;
    if (delivery.IsHeld(now)) {
      status.set_running_tasks(status.running_tasks() + 1);
    } else if (delivery.ticket.lane == Lane::kInteractive) {
      status.set_waiting_interactive_tasks(status.waiting_interactive_tasks() + 1);
    } else {
      status.set_waiting_batch_tasks(status.waiting_batch_tasks() + 1);
    }
  }
  if (!status.workers().empty()) status.mutable_workers(0)->set_running_tasks(local);
  status.set_lost_tasks(losses_);
}

}  // namespace lanewise
