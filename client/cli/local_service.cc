#include "client/cli/local_service.h"

#include <sched.h>

#include "client/cli/commands.h"
#include "client/environment.h"
#include "proto/status.h"

namespace lanewise {
namespace {

// Empty if HOME is not set.
std::filesystem::path InDataDirectory(const char* name) {
  std::filesystem::path data = Environment("XDG_DATA_HOME");
  if (!data.is_absolute()) data = std::filesystem::path(Environment("HOME")) / ".local/share";
  return data.is_absolute() ? data / "lanewise" / name : "";
}

}  // namespace

std::filesystem::path ToolchainDirectory() { return InDataDirectory("toolchains"); }

absl::StatusOr<std::filesystem::path> DatabasePath(const std::string& given) {
  std::filesystem::path path =
      given.empty() ? InDataDirectory("lanewise.db") : std::filesystem::path(given);
  if (path.empty()) return absl::InvalidArgumentError("HOME is not set: pass --db FILE");
  return path;
}

// Follows `taskset` and containers' CPU sets.
int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

absl::StatusOr<ServerOptions> ToServerOptions(const LocalServiceFlags& flags) {
  ServerOptions options;
  ASSIGN_OR_RETURN(options.database, DatabasePath(flags.database));
  options.toolchains = ToolchainDirectory();
  options.engines = flags.engines.value_or(AvailableCores());
  if (flags.max_task_seconds) options.limits.set_max_task_seconds(*flags.max_task_seconds);
  if (flags.max_task_mib) options.limits.set_max_task_mib(*flags.max_task_mib);
  if (flags.max_scratch_mib) options.max_scratch_bytes = int64_t{*flags.max_scratch_mib} << 20;
  return options;
}

absl::StatusOr<EmbeddedServer> StartEmbedded(const LocalServiceFlags& flags) {
  if (flags.engines == 0U) return absl::InvalidArgumentError("-j 0 is only for serve");
  ASSIGN_OR_RETURN(ServerOptions options, ToServerOptions(flags));
  ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(std::move(options)));
  std::shared_ptr<grpc::Channel> channel = server->InProcessChannel();
  return EmbeddedServer{.server = std::move(server), .channel = std::move(channel)};
}

std::vector<CommandEntry> ServiceCommands() {
  return {
      {"toolchains", "List, add or remove builds of LLVM", MakeToolchainsCommand},
      {"serve", "Run the service and the dashboard", MakeServeCommand},
      {"worker", "Take tasks from a server's queue on NATS", MakeWorkerCommand},
      {"backup", "Copy the database, even while it is in use", MakeBackupCommand},
      {"restore", "Make a database from a backup", MakeRestoreCommand},
      {"check", "Check the database's integrity", MakeCheckCommand},
  };
}

void NatsFlags::Declare(Flags& flags) {
  flags.Group("Broker");
  flags.Text("--nats", "URL", url, "nats://HOST:PORT or tls://HOST:PORT (default: LANEWISE_NATS)");
  flags.Text("--nats-ca", "FILE", ca_file, "Use TLS, and trust this certificate");
  flags.Text("--nats-creds", "FILE", credentials, "A NATS credentials file");
}

std::optional<NatsOptions> NatsFlags::ToOptions() const {
  // The environment keeps a password in the URL out of the list of processes.
  const std::string chosen = url.empty() ? Environment("LANEWISE_NATS") : url;
  if (chosen.empty()) return std::nullopt;
  return NatsOptions{.url = chosen, .ca_file = ca_file, .credentials = credentials};
}

}  // namespace lanewise
