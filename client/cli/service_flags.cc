#include "client/cli/service_flags.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/environment.h"
#include "client/files.h"

namespace lanewise {

void DeclareDatabaseFlag(Flags& flags, std::string& database) {
  flags.Text("--db", "FILE", database,
             "The database (default: lanewise/lanewise.db in XDG_DATA_HOME or ~/.local/share)");
}

void LocalServiceFlags::Declare(Flags& flags) {
  flags.Group("Service");
  DeclareDatabaseFlag(flags, database);
  flags.Number("-j,--jobs", "N", engines, 0, 1024, "Local engines (default: one per core)");
  flags.Number("--max-task-seconds", "N", max_task_seconds, 1, 1'000'000,
               "Time limit of one engine task (default: 300)");
  flags.Number("--max-task-mib", "N", max_task_mib, 1, 1 << 24,
               "Memory limit of one engine (default: 4096)");
  flags.Number("--max-scratch-mib", "N", max_scratch_mib, 0, UINT32_MAX,
               "Size of the cache of analyze and diff (default: 1024)");
}

void RemoteFlags::Declare(Flags& flags) {
  flags.Group("Server");
  flags.Text("--server", "HOST:PORT", server, "A running server (default: LANEWISE_SERVER)");
  flags.Text("--token-file", "FILE", token_file,
             "Holds the token (default: the value of LANEWISE_TOKEN)");
  flags.Text("--tls-ca", "FILE", ca_file,
             "Trust this certificate (default: LANEWISE_TLS_CA, or the system's)");
  flags.Switch("--tls", tls, "Use TLS even on loopback");
  flags.Switch("--plaintext", plaintext, "Use no TLS even beyond loopback");
}

std::string RemoteFlags::Address() const {
  return server.empty() ? Environment("LANEWISE_SERVER") : server;
}

absl::StatusOr<ConnectOptions> RemoteFlags::ToOptions() const {
  using Security = ConnectOptions::Security;
  if (plaintext && (tls || !ca_file.empty()))
    return absl::InvalidArgumentError("--plaintext goes with no option of TLS");
  const absl::StatusOr<std::string> token =
      token_file.empty() ? Environment("LANEWISE_TOKEN") : ReadFile(token_file);
  if (!token.ok())
    return absl::InvalidArgumentError(absl::StrCat(token_file, ": ", token.status().message()));
  if (!token_file.empty() && absl::StripAsciiWhitespace(*token).empty())
    return absl::InvalidArgumentError(token_file + " has no token in it");
  return ConnectOptions{.token = *token,
                        .security = plaintext ? Security::kPlaintext
                                    : tls     ? Security::kTls
                                              : Security::kAutomatic,
                        .ca_file = ca_file.empty() ? Environment("LANEWISE_TLS_CA") : ca_file};
}

void ServiceFlags::DeclareForStored(Flags& flags) {
  may_create_database = false;
  flags.Group("Service");
  DeclareDatabaseFlag(flags, local.database);
  remote.Declare(flags);
}

void ServiceFlags::Declare(Flags& flags) {
  local.Declare(flags);
  remote.Declare(flags);
}

}  // namespace lanewise
