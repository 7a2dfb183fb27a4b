// Stands in for the service, in a build that has only the client.

#include "client/cli/commands.h"
#include "client/cli/service_flags.h"

namespace lanewise {

absl::StatusOr<EmbeddedServer> StartEmbedded(const LocalServiceFlags&) {
  return absl::InvalidArgumentError(
      "this build has no service of its own: pass --server, or set LANEWISE_SERVER");
}

std::vector<CommandEntry> ServiceCommands() { return {}; }

}  // namespace lanewise
