#include "client/cli/session.h"

#include <sched.h>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cli/signals.h"
#include "client/cli/terminal.h"
#include "client/environment.h"
#include "proto/status.h"

namespace lanewise {
namespace {

// Follows `taskset` and containers' CPU sets.
int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

std::filesystem::path DataDirectory() {
  std::filesystem::path data = Environment("XDG_DATA_HOME");
  if (!data.is_absolute()) data = std::filesystem::path(Environment("HOME")) / ".local/share";
  return data.is_absolute() ? data / "lanewise" : "";
}

std::filesystem::path ToolchainDirectory() {
  const std::filesystem::path data = DataDirectory();
  return data.empty() ? data : data / "toolchains";
}

void LocalServiceFlags::Declare(Flags& flags) {
  const v1::Limits limits = DefaultLimits();
  flags.Group("Service");
  flags.Text("--db", "FILE", database,
             "The database (default: ~/.local/share/lanewise/lanewise.db)");
  flags.Number("-j,--jobs", "N", engines, 0, 1024, "Local engines (default: one per core)");
  flags.Number(
      "--max-task-seconds", "N", max_task_seconds, 1, 1'000'000,
      absl::StrFormat("Time limit of one engine task (default: %d)", limits.max_task_seconds()));
  flags.Number("--max-task-mib", "N", max_task_mib, 1, 1 << 24,
               absl::StrFormat("Memory limit of one engine (default: %d)", limits.max_task_mib()));
  flags.Number("--max-scratch-mib", "N", max_scratch_mib, 0, UINT32_MAX,
               "Size of the cache of analyze and diff (default: 1024)");
}

absl::StatusOr<ServerOptions> LocalServiceFlags::ToOptions() const {
  ServerOptions options;
  const std::filesystem::path data = DataDirectory();
  if (database.empty() && data.empty())
    return absl::InvalidArgumentError("HOME is not set: pass --db FILE");
  options.database = database.empty() ? data / "lanewise.db" : std::filesystem::path(database);
  options.toolchains = ToolchainDirectory();
  options.engines = engines.value_or(AvailableCores());
  if (max_task_seconds) options.limits.set_max_task_seconds(*max_task_seconds);
  if (max_task_mib) options.limits.set_max_task_mib(*max_task_mib);
  if (max_scratch_mib) options.max_scratch_bytes = int64_t{*max_scratch_mib} << 20;
  return options;
}

void ServiceFlags::Declare(Flags& flags) {
  local.Declare(flags);
  flags.Text("--server", "HOST:PORT", server,
             "Use a running server, not a service in this process");
}

std::string ServiceFlags::Address() const {
  return server.empty() && local.database.empty() ? Environment("LANEWISE_SERVER") : server;
}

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
    session->address_ = flags.Address();
    ASSIGN_OR_RETURN(session->client_, Client::Connect(session->address_));
    return session;
  }
  if (local.engines == 0U) return absl::InvalidArgumentError("-j 0 is only for serve");
  ASSIGN_OR_RETURN(ServerOptions options, local.ToOptions());
  ASSIGN_OR_RETURN(session->embedded_, Server::Start(std::move(options)));
  session->client_.emplace(session->embedded_->InProcessChannel());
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

absl::Status Session::Explain(const absl::Status& status) const {
  if (address_.empty() || !absl::IsUnavailable(status)) return status;
  return absl::UnavailableError(
      absl::StrFormat("cannot reach the server at %s: %s", address_, status.message()));
}

}  // namespace lanewise
