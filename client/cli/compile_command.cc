#include "client/cli/commands.h"
#include "client/cli/compile_flags.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/files.h"
#include "client/report/text_report.h"
#include "proto/status.h"

namespace lanewise {
namespace {

class CompileCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("file", "FILE", file_, "A module, or - for standard input");
    flags.Text("-o,--output", "OUT", output_, "Where to write (default: standard output)");
    flags.Choice("--filetype", {"auto", "asm", "obj"}, file_type_, "auto is obj if OUT ends in .o");
    compile_.DeclareForOneModule(flags);
    service_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    std::error_code ignored;
    if (std::filesystem::is_directory(file_, ignored)) {
      return absl::InvalidArgumentError(file_ + " is a directory, and compile takes one file");
    }
    if (std::filesystem::is_regular_file(file_, ignored) &&
        std::filesystem::equivalent(file_, output_, ignored)) {
      return absl::InvalidArgumentError("the output would overwrite the input, " + file_);
    }
    const Input input = FindInputs({&file_, 1}, compile_.ToOptions()).front();
    const bool object = file_type_ == "obj" || (file_type_ == "auto" && output_.ends_with(".o"));
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    ASSIGN_OR_RETURN(const v1::CompileResponse response,
                     session->Checked(session->client().Compile(
                         input, object ? v1::FILE_TYPE_OBJECT : v1::FILE_TYPE_ASSEMBLY,
                         session->call_options())));
    for (const v1::Note& note : response.notes()) {
      PrintNotice(OneLine(input.name) + ": " + NoteText(note, StyleFor(stderr)));
    }
    if (response.has_error()) {
      return absl::InvalidArgumentError(input.name + ": " + response.error().message());
    }
    RETURN_IF_ERROR(output_ == "-" ? Print(response.output())
                                   : WriteFile(output_, response.output()));
    return Exit::kSuccess;
  }

 private:
  std::string file_;
  std::string output_ = "-";
  std::string file_type_;
  CompileFlags compile_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeCompileCommand() { return std::make_unique<CompileCommand>(); }

}  // namespace lanewise
