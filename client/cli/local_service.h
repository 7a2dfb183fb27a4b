// What the commands that run a service, or a part of one, share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "client/cli/service_flags.h"
#include "server/server.h"

namespace lanewise {

// Where the added toolchains are. Empty if HOME is not set.
std::filesystem::path ToolchainDirectory();
// `given`, or else the default.
absl::StatusOr<std::filesystem::path> DatabasePath(const std::string& given);
int AvailableCores();

absl::StatusOr<ServerOptions> ToServerOptions(const LocalServiceFlags& flags);

struct NatsFlags {
  void Declare(Flags& flags);
  // None if no broker is named.
  std::optional<NatsOptions> ToOptions() const;

  std::string url;
  std::string ca_file;
  std::string credentials;
};

}  // namespace lanewise
