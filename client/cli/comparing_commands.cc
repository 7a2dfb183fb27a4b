// diff and compare.

#include <array>

#include "client/cli/commands.h"
#include "client/cli/gate_flags.h"
#include "client/cli/project_flags.h"
#include "client/origin.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

class DiffCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("old", "PATH", paths_[0], "A file or a directory");
    flags.Text("[new]", "PATH", paths_[1],
               "Another; with --toolchains or --selectors, by default the same");
    sides_.Declare(flags);
    gate_.Declare(flags);
    project_.DeclareConfigOnly(flags);
    compile_.Declare(flags);
    service_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    if (paths_[1].empty() && !sides_.given())
      return absl::InvalidArgumentError(
          "diff takes two paths, or one with --toolchains or --selectors");
    if (paths_[1].empty()) paths_[1] = paths_[0];
    ASSIGN_OR_RETURN(const Project project, project_.Load());
    v1::CompareRequest request;
    request.set_ignore_target(true);
    ASSIGN_OR_RETURN(*request.mutable_policy(), gate_.ToPolicy(project.config.gate()));
    if (compile_.from_run_lines) request.mutable_policy()->set_allow_unfinished_ir(true);
    ASSIGN_OR_RETURN(const std::vector<Input> before, FindModules(0, project.config));
    ASSIGN_OR_RETURN(const std::vector<Input> after, FindModules(1, project.config));
    if (IsDirectory(0) != IsDirectory(1))
      return absl::InvalidArgumentError("diff takes two files or two directories");

    // Both are queued before either is waited for, so the engines stay busy.
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    const CallOptions& call = session->call_options();
    ASSIGN_OR_RETURN(const v1::Run old_run,
                     session->Checked(session->client().Submit(before, call)));
    absl::StatusOr<v1::Run> new_run = session->Checked(session->client().Submit(after, call));
    if (new_run.ok()) new_run = session->Wait(*new_run, call, after.size(), nullptr);
    if (!new_run.ok()) session->Abandon(old_run);
    RETURN_IF_ERROR(new_run.status());
    RETURN_IF_ERROR(session->Wait(old_run, call, before.size(), nullptr).status());
    request.mutable_before()->set_name(std::to_string(old_run.id()));
    request.mutable_after()->set_name(std::to_string(new_run->id()));
    return gate_.Compare(*session, request);
  }

 private:
  bool IsDirectory(size_t side) const {
    std::error_code ignored;
    return std::filesystem::is_directory(paths_[side], ignored);
  }

  absl::StatusOr<std::vector<Input>> FindModules(size_t side, v1::Config config) const {
    ASSIGN_OR_RETURN(const v1::ConfigurationFilter filter, sides_.Side(side));
    v1::Config::Matrix matrix;
    if (!filter.toolchain().empty()) matrix.add_toolchain(filter.toolchain());
    if (filter.has_global_isel()) matrix.add_selector(filter.global_isel() ? "global" : "dag");
    // These name places in the repository, which the two paths need not be.
    config.clear_matrix();
    config.clear_path();
    const std::filesystem::path root = paths_[side];
    ASSIGN_OR_RETURN(std::vector<Input> inputs,
                     RunInputs({&paths_[side], 1}, {&root, 1}, compile_, config, matrix));
    if (!IsDirectory(side)) {
      for (Input& input : inputs) input.name = ValidText(paths_[1]);
    }
    return inputs;
  }

  std::array<std::string, 2> paths_;
  SidesFlags sides_;
  GateFlags gate_;
  ProjectFlags project_;
  CompileFlags compile_;
  ServiceFlags service_;
};

class CompareCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.List("[runs]", "RUN", runs_,
               "OLD NEW, each a run's id, a commit or a branch. With one, it is NEW, and OLD is "
               "its baseline");
    sides_.Declare(flags);
    gate_.Declare(flags);
    project_.Declare(flags);
    filter_.Declare(flags);
    service_.DeclareForStored(flags);
  }

  absl::StatusOr<Exit> Run() override {
    if (runs_.size() > 2) return absl::InvalidArgumentError("compare takes at most two runs");
    ASSIGN_OR_RETURN(const Project project, project_.Load());
    v1::CompareRequest request;
    ASSIGN_OR_RETURN(*request.mutable_project(), project.Name());
    ASSIGN_OR_RETURN(*request.mutable_policy(), gate_.ToPolicy(project.config.gate()));
    std::string newer = runs_.empty() ? "" : runs_.back();
    v1::Origin origin;
    if (runs_.empty()) {
      // In a CI job that follows the shards, this is the run to judge. The main branch's is not.
      ASSIGN_OR_RETURN(origin, DetectOrigin(".", {}, project.Paths()));
      if (origin.commit().empty() && !sides_.given())
        return absl::InvalidArgumentError("name the run, commit or branch to judge");
      newer = origin.commit();
    }
    *request.mutable_before() = filter_.ToRunRef(runs_.size() == 2 ? runs_.front() : "");
    *request.mutable_after() = filter_.ToRunRef(newer);
    if (!origin.commit().empty()) {
      v1::RunRef::Sender& sender = *request.mutable_after()->mutable_sender();
      sender.set_branch(origin.branch());
      sender.set_ci_url(origin.ci_url());
    }
    for (size_t side : {0, 1}) {
      ASSIGN_OR_RETURN(const v1::ConfigurationFilter only, sides_.Side(side));
      (side == 0 ? request.mutable_before() : request.mutable_after())
          ->mutable_only()
          ->MergeFrom(only);
    }
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    return gate_.Compare(*session, request);
  }

 private:
  std::vector<std::string> runs_;
  SidesFlags sides_;
  GateFlags gate_;
  ProjectFlags project_;
  FilterFlags filter_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() { return std::make_unique<DiffCommand>(); }
std::unique_ptr<Command> MakeCompareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace lanewise
