#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/report/table.h"
#include "proto/json.h"
#include "proto/status.h"

namespace lanewise {
namespace {

std::string StatusText(const v1::Status& status) {
  std::string text = absl::StrFormat(
      "Lanewise %s, %s queue: %d of at most %d modules; tasks: %d running, %d interactive and %d "
      "batch waiting\n",
      OneLine(status.version()), OneLine(status.queue()), status.queued_modules(),
      status.max_queued_modules(), status.running_tasks(), status.waiting_interactive_tasks(),
      status.waiting_batch_tasks());
  if (!status.queue_problem().empty()) text += OneLine(status.queue_problem()) + "\n";
  for (const std::string& name : status.missing_toolchains())
    text += "no worker takes tasks for the toolchain " + OneLine(name) + "\n";
  constexpr Table::Align kRight = Table::Align::kRight;
  Table table(
      {{"worker"}, {"engines", kRight}, {"running", kRight}, {"done", kRight}, {"toolchains"}, {}});
  for (const v1::Status::Worker& worker : status.workers()) {
    table.AddRow({{worker.name(), Tone::kBold},
                  {std::to_string(worker.engines())},
                  {std::to_string(worker.running_tasks())},
                  {std::to_string(worker.completed_tasks())},
                  {absl::StrJoin(worker.toolchains(), ", ")},
                  {worker.draining() ? "draining" : worker.problem(), Tone::kWarning}});
  }
  table.AppendTo(text, StyleFor(stdout));
  return text;
}

class StatusCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("--format", {"text", "json"}, format_, "Of standard output");
    service_.remote.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    if (!service_.is_remote())
      return absl::InvalidArgumentError("pass --server, or set LANEWISE_SERVER");
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    ASSIGN_OR_RETURN(const v1::Status status,
                     session->Ask(&Client::GetStatus, v1::GetStatusRequest()));
    RETURN_IF_ERROR(Print(format_ == "json" ? ToJson(status) + "\n" : StatusText(status)));
    return Exit::kSuccess;
  }

 private:
  std::string format_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace lanewise
