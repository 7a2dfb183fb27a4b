#include "client/cli/session.h"

#include "absl/time/clock.h"
#include "client/cli/signals.h"
#include "client/cli/terminal.h"
#include "proto/status.h"

namespace lanewise {

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const ServiceFlags& flags) {
  const LocalServiceFlags& local = flags.local;
  std::unique_ptr<Session> session(new Session);
  session->call_options_.stop = StopOnSignal();
  session->call_options_.limits.set_max_task_seconds(local.max_task_seconds.value_or(0));
  session->call_options_.limits.set_max_task_mib(local.max_task_mib.value_or(0));
  session->call_options_.on_run = [said = std::make_shared<std::string>()](const v1::Run& run) {
    if (std::exchange(*said, run.waiting_for()) != run.waiting_for() && !said->empty()) {
      PrintNotice("lanewise: waiting: " + OneLine(*said));
    }
  };
  if (flags.is_remote()) {
    if (!local.database.empty())
      return absl::InvalidArgumentError("pass --db or --server, not both");
    session->address_ = flags.remote.Address();
    ASSIGN_OR_RETURN(const ConnectOptions connection, flags.remote.ToOptions());
    ASSIGN_OR_RETURN(session->client_, Client::Connect(session->address_, connection));
    return session;
  }
  if (std::error_code ignored; !flags.may_create_database && !local.database.empty() &&
                               !std::filesystem::exists(local.database, ignored)) {
    return absl::NotFoundError("there is no database at " + local.database);
  }
  ASSIGN_OR_RETURN(EmbeddedServer embedded, StartEmbedded(local));
  session->embedded_ = std::move(embedded.server);
  session->client_.emplace(std::move(embedded.channel));
  return session;
}

Session::~Session() {
  client_.reset();
  embedded_.reset();
  DieOfSignalIfAny();
}

absl::StatusOr<v1::Run> Session::Wait(
    const v1::Run& run, CallOptions call, size_t modules,
    const std::function<void(const v1::ModuleResult&)>& on_module) const {
  call.view = v1::VIEW_STATUS;
  ProgressBar bar(modules);
  size_t done = 0;
  absl::StatusOr<v1::Run> ended =
      client().Watch(run.id(), call, [&](size_t, const v1::ModuleResult& module) {
        bar.Clear();
        if (on_module) on_module(module);
        bar.Draw(std::min(++done, modules));
      });
  if (!ended.ok()) Abandon(run);
  if (ended.ok() && ended->state() == v1::Run::STATE_CANCELLED)
    return absl::AbortedError("the run was cancelled");
  return Checked(std::move(ended));
}

void Session::Abandon(const v1::Run& run) const {
  if (embedded_ == nullptr && !run.project().empty()) return;
  client().Cancel(run.id(), {.deadline = absl::Now() + absl::Seconds(5)}).IgnoreError();
}

}  // namespace lanewise
