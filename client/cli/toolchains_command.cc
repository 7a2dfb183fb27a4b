#include "client/cli/commands.h"
#include "client/cli/engine_build.h"
#include "client/cli/local_service.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/report/table.h"
#include "proto/json.h"
#include "proto/status.h"
#include "worker/pool/toolchain.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

constexpr char kUsage[] = "add NAME PATH, update NAME or remove NAME";
constexpr char kBuildDirectory[] = "build";
constexpr size_t kShownFingerprintDigits = 12;

std::string ListText(const v1::ListToolchainsResponse& list) {
  Table table({{"toolchain"}, {""}, {"fingerprint"}, {"engine"}, {"problem"}});
  for (const v1::ListToolchainsResponse::Toolchain& toolchain : list.toolchains()) {
    table.AddRow({{OneLine(toolchain.name())},
                  {toolchain.is_default() ? "default" : ""},
                  {OneLine(toolchain.fingerprint().substr(0, kShownFingerprintDigits))},
                  {OneLine(toolchain.engine()), Tone::kDim},
                  {OneLine(toolchain.problem())}});
  }
  std::string text;
  table.AppendTo(text, StyleFor(stdout), /*indent=*/0);
  return text;
}

class ToolchainsCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.List("[action]", "ACTION", words_,
               std::string(kUsage) +
                   "; with none, lists them. PATH is an LLVM build tree or installation, "
                   "or an engine");
    flags.Choice("--format", {"text", "json"}, format_, "Of the list");
    flags.Text("--db", "FILE", service_.local.database, "Ignored: all databases share them");
    service_.remote.Declare(flags);
    flags.Group("Adding");
    flags.Text("--source", "DIR", source_, "Lanewise's sources (default: those of this program)");
    flags.List("--cmake-option", "OPTION", cmake_options_, "For the engine's build");
  }

  absl::StatusOr<Exit> Run() override {
    const Toolchains toolchains(ToolchainDirectory());
    RETURN_IF_ERROR(words_.empty() ? List(toolchains) : Change(toolchains));
    return Exit::kSuccess;
  }

 private:
  absl::Status List(const Toolchains& toolchains) {
    v1::ListToolchainsResponse list;
    if (!service_.is_remote()) {
      list = toolchains.List();
    } else {
      ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
      ASSIGN_OR_RETURN(
          list, session->Checked(session->client().ListToolchains({}, session->call_options())));
    }
    return Print(format_ == "json" ? ToJson(list) + "\n" : ListText(list));
  }

  absl::Status Change(const Toolchains& toolchains) {
    if (!service_.remote.server.empty()) {
      return absl::InvalidArgumentError(
          "--server only lists toolchains: change them on the server's machine, as its user");
    }
    const std::string& action = words_.front();
    if (action == "remove" && words_.size() == 2) return toolchains.Remove(words_[1]);
    if (action == "add" && words_.size() == 3) {
      RETURN_IF_ERROR(Add(toolchains, words_[1], words_[2]));
    } else if (action == "update" && words_.size() == 2) {
      RETURN_IF_ERROR(Update(toolchains, words_[1]));
    } else {
      return absl::InvalidArgumentError(std::string("toolchains takes ") + kUsage);
    }
    ASSIGN_OR_RETURN(const Toolchain toolchain, toolchains.Find(words_[1]));
    PrintNotice("ready: pass --toolchain " + toolchain.name);
    return absl::OkStatus();
  }

  absl::Status Add(const Toolchains& toolchains, const std::string& name, const fs::path& path) {
    ASSIGN_OR_RETURN(const fs::path directory, toolchains.Create(name));
    const absl::StatusOr<fs::path> engine = EngineFor(path, directory / kBuildDirectory);
    absl::Status status = engine.ok() ? toolchains.SetEngine(name, *engine) : engine.status();
    if (!status.ok()) toolchains.Remove(name).IgnoreError();
    return status;
  }

  absl::StatusOr<fs::path> EngineFor(const fs::path& path, const fs::path& build) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) return path;
    RETURN_IF_ERROR(
        ConfigureEngine({.llvm = path, .source = source_, .cmake_options = cmake_options_}, build));
    return BuildEngine(build);
  }

  static absl::Status Update(const Toolchains& toolchains, const std::string& name) {
    ASSIGN_OR_RETURN(const fs::path directory, toolchains.Directory(name));
    std::error_code ignored;
    if (!fs::exists(directory / kBuildDirectory, ignored)) {
      return absl::InvalidArgumentError(
          name + " was added as an engine, so build that again where it was built");
    }
    return BuildEngine(directory / kBuildDirectory).status();
  }

  std::vector<std::string> words_;
  std::string format_;
  std::string source_;
  std::vector<std::string> cmake_options_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeToolchainsCommand() { return std::make_unique<ToolchainsCommand>(); }

}  // namespace lanewise
