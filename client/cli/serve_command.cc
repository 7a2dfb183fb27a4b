#include <unistd.h>

#include <csignal>

#include "client/cli/commands.h"
#include "client/cli/local_service.h"
#include "client/cli/signals.h"
#include "client/cli/terminal.h"
#include "proto/log.h"
#include "proto/status.h"

namespace lanewise {
namespace {

class ServeCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("--listen", "HOST:PORT", listen_, "The gRPC address (default: " + listen_ + ")");
    flags.Text("--http", "HOST:PORT", http_, "The dashboard's address (default: 127.0.0.1:7451)");
    flags.Text("--public-url", "URL", public_url_,
               "The dashboard's address for people, if a proxy or a DNS name is in front of it");
    flags.Number("--max-queued-modules", "N", max_queued_modules_, 1, UINT32_MAX,
                 "Refuse work beyond this many unfinished modules (default: 100000)");
    flags.Text("--tls-cert", "FILE", certificate_,
               "The certificate chain for gRPC and HTTP, as PEM");
    flags.Text("--tls-key", "FILE", key_, "Its key");
    flags.Switch("--behind-tls-proxy", behind_proxy_,
                 "A proxy in front of the server provides TLS");
    local_.Declare(flags);
    nats_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    ASSIGN_OR_RETURN(ServerOptions options, ToServerOptions(local_));
    ASSIGN_OR_RETURN(options.listen, Address::Parse(listen_));
    // Whoever leaves one port to chance does not want the other to be fixed.
    if (http_.empty()) http_ = options.listen->port == 0 ? "127.0.0.1:0" : "127.0.0.1:7451";
    ASSIGN_OR_RETURN(options.http, Address::Parse(http_));
    options.dashboard_url = public_url_;
    options.tls_certificate = certificate_;
    options.tls_key = key_;
    options.behind_tls_proxy = behind_proxy_;
    options.nats = nats_.ToOptions();
    options.resume = true;
    options.max_queued_modules = max_queued_modules_.value_or(options.max_queued_modules);
    absl::Status fault;
    options.on_failure = [&fault](const absl::Status& status) {
      fault = status;
      kill(getpid(), SIGTERM);
    };
    StopOnSignal();
    std::signal(SIGPIPE, SIG_IGN);
    ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(std::move(options)));
    PrintNotice("lanewise: listening on " + server->address()->ToString());
    PrintNotice("lanewise: dashboard at " + server->options().dashboard_url +
                (public_url_.empty() ? "" : ", served on " + server->options().http->ToString()));
    EnableLog();
    if (server->options().engines == 0 && !server->options().nats) {
      Log(Level::kWarning, "no_engines",
          {{"error", "with -j 0 and no --nats, nothing is compiled"}});
    }
    WaitForSignal();
    Log(Level::kInfo, "stopping", {});
    server.reset();
    RETURN_IF_ERROR(fault);
    return Exit::kSuccess;
  }

 private:
  std::string listen_ = "127.0.0.1:7450";
  std::string http_;
  std::string public_url_;
  std::optional<uint32_t> max_queued_modules_;
  std::string certificate_;
  std::string key_;
  bool behind_proxy_ = false;
  LocalServiceFlags local_;
  NatsFlags nats_;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace lanewise
