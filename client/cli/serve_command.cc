#include "client/cli/commands.h"
#include "client/cli/session.h"
#include "client/cli/signals.h"
#include "client/cli/terminal.h"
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
    local_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    ASSIGN_OR_RETURN(ServerOptions options, local_.ToOptions());
    ASSIGN_OR_RETURN(options.listen, Address::Parse(listen_));
    // Whoever leaves one port to chance does not want the other to be fixed.
    if (http_.empty()) http_ = options.listen->port == 0 ? "127.0.0.1:0" : "127.0.0.1:7451";
    ASSIGN_OR_RETURN(options.http, Address::Parse(http_));
    options.dashboard_url = public_url_;
    options.resume = true;
    options.max_queued_modules = max_queued_modules_.value_or(options.max_queued_modules);
    StopOnSignal();
    ASSIGN_OR_RETURN(const std::unique_ptr<Server> server, Server::Start(std::move(options)));
    PrintNotice("lanewise: listening on " + server->address()->ToString());
    PrintNotice("lanewise: dashboard at " + server->options().dashboard_url +
                (public_url_.empty() ? "" : ", served on " + server->options().http->ToString()));
    WaitForSignal();
    PrintNotice("lanewise: stopping");
    return Exit::kSuccess;
  }

 private:
  std::string listen_ = "127.0.0.1:7450";
  std::string http_;
  std::string public_url_;
  std::optional<uint32_t> max_queued_modules_;
  LocalServiceFlags local_;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace lanewise
