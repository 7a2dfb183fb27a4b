#include <unistd.h>

#include <array>

#include "client/cli/commands.h"
#include "client/cli/local_service.h"
#include "client/cli/signals.h"
#include "proto/log.h"
#include "proto/status.h"
#include "proto/text.h"
#include "worker/pool/remote_worker.h"

namespace lanewise {
namespace {

class WorkerCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Number("-j,--jobs", "N", engines_, 1, 1024, "Engines (default: one per core)");
    flags.Text("--name", "NAME", name_, "For the dashboard and the log (default: the host's)");
    remote_.Declare(flags);
    nats_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    const std::optional<NatsOptions> nats = nats_.ToOptions();
    if (remote_.Address().empty() || !nats)
      return absl::InvalidArgumentError("a worker needs --server and --nats");
    const std::stop_token drain = StopOnSignal();
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    RemoteWorkerOptions options{.nats = *nats,
                                .name = ValidText(name_.empty() ? host.data() : name_),
                                .engines = static_cast<int>(engines_.value_or(AvailableCores()))};
    ASSIGN_OR_RETURN(const ConnectOptions connection, remote_.ToOptions());
    ASSIGN_OR_RETURN(options.server, Endpoint::Connect(remote_.Address(), connection));
    const Toolchains toolchains(ToolchainDirectory());
    if (UsableFingerprints(toolchains).empty()) return toolchains.Find("").status();
    EnableLog();
    RETURN_IF_ERROR(RunRemoteWorker(options, toolchains, drain));
    return Exit::kSuccess;
  }

 private:
  std::optional<uint32_t> engines_;
  std::string name_;
  RemoteFlags remote_;
  NatsFlags nats_;
};

}  // namespace

std::unique_ptr<Command> MakeWorkerCommand() { return std::make_unique<WorkerCommand>(); }

}  // namespace lanewise
