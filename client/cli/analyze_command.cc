#include <map>

#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/compile_flags.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/report/csv.h"
#include "client/report/sarif.h"
#include "client/report/text_report.h"
#include "proto/json.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

// Prints modules in the order of the inputs, each as soon as those before it are there.
class OrderedOutput {
 public:
  OrderedOutput(size_t total, std::string opening, std::string separator)
      : bar_(total), pending_(std::move(opening)), separator_(std::move(separator)) {}

  // An empty text takes no room.
  void Add(size_t index, std::string text) {
    waiting_[index] = std::move(text);
    for (auto first = waiting_.begin(); first != waiting_.end() && first->first == next_; ++next_) {
      if (!first->second.empty()) {
        bar_.Clear();
        status_.Update(Print(std::exchange(pending_, separator_)));
        status_.Update(Print(first->second));
      }
      first = waiting_.erase(first);
    }
    bar_.Draw(next_ + waiting_.size());
  }

  absl::Status Finish(const std::string& closing) {
    bar_.Clear();
    if (pending_ != separator_) status_.Update(Print(pending_));
    status_.Update(Print(closing));
    return status_;
  }

 private:
  ProgressBar bar_;
  std::string pending_;  // What goes before the next text.
  std::string separator_;
  std::map<size_t, std::string> waiting_;
  size_t next_ = 0;
  absl::Status status_;
};

class AnalyzeCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.List("paths", "PATH", paths_, "Files, directories, or - for standard input");
    flags.Group("Report");
    flags.Choice("--format", {"text", "json", "sarif", "csv"}, format_,
                 "JSON has every function, value and ISA");
    flags.List("-f,--function", "NAME", functions_, "Only this function, with all its figures");
    flags.Switch("--values", text_.values, "List each value and branch with its verdict");
    stage_.Declare(flags);
    flags.Switch("--isa", text_.isa, "Print the ISA");
    flags.Switch("--all", text_.all_functions, "Also show functions that no entry point reaches");
    compile_.Declare(flags);
    service_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    v1::Options options = compile_.ToOptions();
    options.set_stage(stage_.ToStage());
    for (const std::string& name : functions_) options.add_functions(ValidText(name));
    const std::vector<Input> inputs = compile_.FindInputs(paths_, options);

    const bool json = format_ == "json";
    text_.style = StyleFor(stdout);
    text_.values |= options.stage() != v1::STAGE_INPUT;
    text_.all_functions |= !functions_.empty();
    text_.details = !functions_.empty() && !text_.values && !text_.isa;
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    CallOptions call = session->call_options();
    call.view = json || text_.values || text_.isa ? v1::VIEW_FULL : v1::VIEW_SUMMARY;

    if (!json && format_ != "text") {
      call.view = v1::VIEW_SUMMARY;
      ASSIGN_OR_RETURN(const v1::Report report,
                       session->Checked(session->client().Analyze(inputs, call)));
      RETURN_IF_ERROR(Print(format_ == "sarif" ? ReportSarif(report) : ReportCsv(report)));
      return std::ranges::any_of(report.modules(), &v1::ModuleResult::has_error) ? Exit::kBadInput
                                                                                 : Exit::kSuccess;
    }
    OrderedOutput output(inputs.size(), json ? "{\"modules\":[\n" : "", json ? ",\n" : "\n");
    ReportTotals totals;
    auto on_module = [&](size_t index, const v1::ModuleResult& module) {
      totals.Add(module);
      const bool passed_over =
          !functions_.empty() && module.functions().empty() && !module.has_error();
      output.Add(index, json ? ToJson(module) : passed_over ? "" : ModuleText(module, text_));
    };
    ASSIGN_OR_RETURN(const v1::Run run,
                     session->Checked(session->client().Analyze(inputs, call, on_module)));
    RETURN_IF_ERROR(output.Finish(json ? "\n],\"work\":" + ToJson(run.work()) + "}\n"
                                       : "\n" + totals.Text(run.work(), text_.style)));
    if (totals.failed_modules() > 0) return Exit::kBadInput;
    if (!functions_.empty() && totals.functions() == 0) {
      return absl::NotFoundError("no function is named " + absl::StrJoin(functions_, " or ") +
                                 ": --all lists them");
    }
    return Exit::kSuccess;
  }

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> functions_;
  std::string format_;
  TextOptions text_;
  StageFlag stage_;
  CompileFlags compile_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeAnalyzeCommand() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace lanewise
