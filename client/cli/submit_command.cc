#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/gate_flags.h"
#include "client/cli/project_flags.h"
#include "client/cli/terminal.h"
#include "client/origin.h"
#include "client/report/comparison_words.h"
#include "proto/json.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

class SubmitCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.List("[paths]", "PATH", paths_, "Files or directories (default: those of lanewise.toml)");
    flags.Switch("--gate", gate_asked_, "Compare with the baseline, and apply the gate");
    flags.Text("--baseline", "RUN", baseline_, "The same, with this run, commit or branch");
    flags.Switch("--detach", detach_, "Return once the server has accepted the run");
    project_.Declare(flags);
    flags.Text("--commit", "SHA", commit_, "(default: from git or the CI)");
    flags.List("--parent", "SHA", parents_, "Of a commit that git does not have");
    flags.Text("--branch", "NAME", branch_, "(default: from the CI or git)");
    flags.Text("--main-branch", "NAME", main_branch_,
               "Where the project's baselines come from (default: main or master)");
    flags.Text("--ci-url", "URL", ci_url_, "(default: from the CI)");
    flags.Text("--shard", "I/N", shard_, "This is part I of a run that has N");
    flags.Text("--pipeline", "ID", pipeline_, "What a run's shards share (default: from the CI)");
    compile_.Declare(flags);
    flags.Text("--selector", "LIST", selectors_,
               "dag, global or dag,global; --mcpu and --toolchain take lists too");
    gate_.Declare(flags);
    service_.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    const bool gated = gate_asked_ || !baseline_.empty();
    if (detach_ && gated)
      return absl::InvalidArgumentError("the gate needs the results: drop --detach");
    if (detach_ && !service_.is_remote())
      return absl::InvalidArgumentError("--detach needs a --server to finish the run");
    if (!gated && gate_.wants_reports())
      return absl::InvalidArgumentError("those reports are of the gate: pass --gate");
    ASSIGN_OR_RETURN(const Project project, project_.Load());
    ASSIGN_OR_RETURN(const std::string name, project.Name());
    ASSIGN_OR_RETURN(const v1::Origin origin, FindOrigin(project));
    ASSIGN_OR_RETURN(const std::vector<Input> inputs, FindModules(project));

    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    CallOptions call = session->call_options();
    call.project = name;
    call.origin = origin;
    ASSIGN_OR_RETURN(v1::Run run, session->Checked(session->client().Submit(inputs, call)));
    size_t failed = 0;
    if (!detach_) {
      ASSIGN_OR_RETURN(run,
                       session->Wait(run, call, inputs.size(), [&](const v1::ModuleResult& module) {
                         if (!module.has_error() || gated) return;
                         PrintError(OneLine(module.name() + ": " + module.error().message()));
                         ++failed;
                       }));
    }
    if (!gated) {
      RETURN_IF_ERROR(Print(gate_.format() == "json" ? ToJson(run) + "\n" : Summary(run)));
      return failed > 0 ? Exit::kBadInput : Exit::kSuccess;
    }
    v1::CompareRequest request;
    request.set_project(name);
    // Its own branch has this commit by now, or a later one.
    if (baseline_ != origin.branch()) request.mutable_before()->set_name(ValidText(baseline_));
    request.mutable_after()->set_name(std::to_string(run.id()));
    request.mutable_policy()->set_allow_missing_baseline(origin.policy().allow_missing_baseline());
    return gate_.Compare(*session, request);
  }

 private:
  std::vector<std::string> Paths(const Project& project) const {
    return paths_.empty() ? project.Paths() : paths_;
  }

  // The directory whose checkout is submitted. --config may name a file that is outside it.
  std::filesystem::path Home(const Project& project) const {
    if (project.directory.empty()) return ".";
    const bool config_has_modules = paths_.empty() && !RepositoryRoot(project.directory).empty();
    return config_has_modules || RepositoryRoot(".").empty() ? project.directory : ".";
  }

  absl::StatusOr<v1::Origin> FindOrigin(const Project& project) const {
    v1::Origin given;
    given.set_commit(ValidText(commit_));
    given.set_branch(ValidText(branch_));
    given.set_main_branch(main_branch_.empty() ? project.config.main_branch()
                                               : ValidText(main_branch_));
    given.set_ci_url(ValidText(ci_url_));
    given.set_pipeline(ValidText(pipeline_));
    ASSIGN_OR_RETURN(*given.mutable_policy(), gate_.ToPolicy(project.config.gate()));
    if (compile_.from_run_lines) given.mutable_policy()->set_allow_unfinished_ir(true);
    if (!shard_.empty()) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(shard_, absl::MaxSplits('/', 1));
      uint32_t shard = 0;
      uint32_t shards = 0;
      if (!absl::SimpleAtoi(parts.first, &shard) || !absl::SimpleAtoi(parts.second, &shards) ||
          shard == 0) {
        return absl::InvalidArgumentError("--shard is I/N, as in 1/4");
      }
      given.set_shard(shard);
      given.set_shards(shards);
    }
    if (!parents_.empty()) {
      if (commit_.empty()) return absl::InvalidArgumentError("--parent needs --commit");
      v1::Commit& commit = *given.add_commits();
      commit.set_id(given.commit());
      for (const std::string& parent : parents_) commit.add_parents(ValidText(parent));
    }
    return DetectOrigin(Home(project), given, Paths(project));
  }

  absl::StatusOr<std::vector<Input>> FindModules(const Project& project) const {
    const std::vector<std::string> paths = Paths(project);
    if (paths.empty())
      return absl::InvalidArgumentError("name the IR to submit, or set `paths` in lanewise.toml");
    // What is outside the repository is named from the directory that was given.
    const std::filesystem::path home = Home(project);
    const std::filesystem::path repository = RepositoryRoot(home);
    std::vector<std::filesystem::path> roots = {repository.empty() ? home : repository};
    roots.insert(roots.end(), paths.begin(), paths.end());
    v1::Config::Matrix matrix;
    for (const std::string& selector : SplitList(selectors_)) matrix.add_selector(selector);
    return RunInputs(paths, roots, compile_, WithLocalMatches(project, roots.front()), matrix);
  }

  // A `[[path]]` may be written from its file's directory, like `paths`, as well as from `root`.
  static v1::Config WithLocalMatches(const Project& project, const std::filesystem::path& root) {
    std::error_code ignored;
    const std::filesystem::path folder =
        std::filesystem::relative(project.directory, root, ignored);
    v1::Config config = project.config;
    config.clear_path();
    for (v1::Config::Matrix path : project.config.path()) {
      *config.add_path() = path;
      path.set_match(ValidText((folder / path.match()).lexically_normal().string()));
      *config.add_path() = std::move(path);
    }
    return config;
  }

  static std::string Summary(const v1::Run& run) {
    std::string text = absl::StrFormat(
        "%s of %s: %d of %s done; %s compiled, %d reused", RunText(run), run.project(),
        run.finished_modules(), Count(run.modules(), "module"),
        Count(run.work().compiled_functions(), "function"), run.work().reused_functions());
    if (run.shards() > 1)
      absl::StrAppendFormat(&text, "; %d of %d shards", run.received_shards(), run.shards());
    return OneLine(text) + "\n" + (run.url().empty() ? "" : OneLine(run.url()) + "\n");
  }

  std::vector<std::string> paths_;
  bool gate_asked_ = false;
  bool detach_ = false;
  std::string baseline_;
  std::string commit_;
  std::vector<std::string> parents_;
  std::string branch_;
  std::string main_branch_;
  std::string ci_url_;
  std::string shard_;
  std::string pipeline_;
  std::string selectors_;
  ProjectFlags project_;
  CompileFlags compile_;
  GateFlags gate_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeSubmitCommand() { return std::make_unique<SubmitCommand>(); }

}  // namespace lanewise
