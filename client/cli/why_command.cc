#include "absl/strings/numbers.h"
#include "client/cli/commands.h"
#include "client/cli/compile_flags.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/report/explanation.h"
#include "proto/json.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

struct SourceLine {
  std::string file;
  uint32_t line = 0;
};

std::optional<SourceLine> ParseSourceLine(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t line = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &line) || line == 0) {
    return std::nullopt;
  }
  return SourceLine{ValidText(text.substr(0, colon)), line};
}

std::string Text(const v1::Explanations& all, bool name_functions, const Style& style) {
  std::string text;
  const std::string* function = nullptr;
  for (const v1::Explanation& explanation : all.explanations()) {
    if (!text.empty()) text += '\n';
    if (name_functions && (function == nullptr || *function != explanation.function())) {
      text += style.Paint(Tone::kDim, "in " + OneLine(explanation.function()) + ":") + "\n";
    }
    function = &explanation.function();
    text += ExplanationText(explanation, style);
  }
  return text;
}

class WhyCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("file", "FILE", path_, "A module, or - for standard input");
    flags.List("what", "WHAT", what_, "FUNCTION VALUE, or SOURCE:LINE");
    flags.Group("Report");
    flags.Choice("--format", {"text", "json"}, format_, "JSON has every step in full");
    stage_.Declare(flags);
    compile_.DeclareForOneModule(flags);
    service_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    const std::optional<SourceLine> place =
        what_.size() == 1 ? ParseSourceLine(what_[0]) : std::nullopt;
    if (!place && what_.size() != 2) {
      return absl::InvalidArgumentError(
          "after the file, give a function and a value (blur %weight) or a source line "
          "(blur.hip:12)");
    }
    ASSIGN_OR_RETURN(const v1::ModuleResult module, Analyze(place ? "" : what_[0]));
    const absl::StatusOr<v1::Explanations> explanations =
        place ? ExplainLine(module, place->file, place->line)
              : ExplainValue(module, ValidText(what_[1]));
    // A failure of codegen matters only if it leaves nothing to explain.
    if (!explanations.ok() && module.has_error()) {
      return absl::InvalidArgumentError(module.name() + ": " + module.error().message());
    }
    if (!place && module.functions().empty()) {
      return absl::NotFoundError("no function is named " + what_[0] +
                                 ": lanewise analyze --all lists them");
    }
    RETURN_IF_ERROR(explanations.status());
    RETURN_IF_ERROR(Print(
        format_ == "json" ? ToJson(*explanations) + "\n"
                          : Text(*explanations, module.functions_size() > 1, StyleFor(stdout))));
    return Exit::kSuccess;
  }

 private:
  // An empty `function` means all.
  absl::StatusOr<v1::ModuleResult> Analyze(const std::string& function) {
    v1::Options options = compile_.ToOptions();
    options.set_stage(stage_.ToStage());
    if (!function.empty())
      options.add_functions(ValidText(function.substr(function.starts_with('@'))));
    const std::vector<Input> inputs = FindInputs({&path_, 1}, options);
    if (inputs.size() != 1) {
      return absl::InvalidArgumentError(path_ + " holds several modules: name one of them");
    }
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    ASSIGN_OR_RETURN(v1::Report report,
                     session->Checked(session->client().Analyze(inputs, session->call_options())));
    return std::move(*report.mutable_modules(0));
  }

  std::string path_;
  std::vector<std::string> what_;
  std::string format_;
  StageFlag stage_;
  CompileFlags compile_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeWhyCommand() { return std::make_unique<WhyCommand>(); }

}  // namespace lanewise
