// The options that say which service a command talks to.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/cli/command_line.h"
#include "proto/channel.h"

namespace lanewise {

// A service in this process.
struct LocalServiceFlags {
  void Declare(Flags& flags);

  std::string database;
  std::optional<uint32_t> engines;
  std::optional<uint32_t> max_task_seconds;
  std::optional<uint32_t> max_task_mib;
  std::optional<uint32_t> max_scratch_mib;
};

struct RemoteFlags {
  void Declare(Flags& flags);
  // That of --server, or else of LANEWISE_SERVER.
  std::string Address() const;
  absl::StatusOr<ConnectOptions> ToOptions() const;

  std::string server;
  std::string token_file;
  std::string ca_file;
  bool tls = false;
  bool plaintext = false;
};

struct ServiceFlags {
  void Declare(Flags& flags);
  // For a command that is about what is stored already. A --db that does not exist is then an
  // error.
  void DeclareForStored(Flags& flags);
  // --db wins over the environment.
  bool is_remote() const {
    return !remote.server.empty() || (local.database.empty() && !remote.Address().empty());
  }

  LocalServiceFlags local;
  RemoteFlags remote;
  bool may_create_database = true;
};

void DeclareDatabaseFlag(Flags& flags, std::string& database);

struct EmbeddedServer {
  std::shared_ptr<void> server;  // It stops when this is released.
  std::shared_ptr<grpc::Channel> channel;
};

// In local_service.cc. A build that has only the client links one that fails.
absl::StatusOr<EmbeddedServer> StartEmbedded(const LocalServiceFlags& flags);

}  // namespace lanewise
