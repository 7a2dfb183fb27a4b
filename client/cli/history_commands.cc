// runs, show, history, query and regressions: each makes one call and prints its answer.

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/project_flags.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/report/comparison_words.h"
#include "client/report/csv.h"
#include "client/report/history_text.h"
#include "client/report/text_report.h"
#include "proto/json.h"
#include "proto/metrics.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

class ProjectCommand : public Command {
 public:
  void Declare(Flags& flags) final {
    DeclareOwn(flags);
    flags.Choice("--format", Formats(), format_, "Of standard output");
    project_flags_.Declare(flags);
    if (FilterFlags* filter = Filter()) filter->Declare(flags);
    service_.DeclareForStored(flags);
  }

  absl::StatusOr<Exit> Run() final {
    ASSIGN_OR_RETURN(const Project project, project_flags_.Load());
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    ASSIGN_OR_RETURN(const std::string output, Answer(*session, project));
    RETURN_IF_ERROR(Print(output));
    return Exit::kSuccess;
  }

 protected:
  virtual void DeclareOwn(Flags& flags) = 0;
  virtual std::vector<std::string> Formats() const { return {"text", "json"}; }
  virtual FilterFlags* Filter() { return nullptr; }
  virtual absl::StatusOr<std::string> Answer(const Session& session, const Project& project) = 0;

  // `text(answer, style)` is for the default format.
  template <typename Message, typename Text>
  absl::StatusOr<std::string> Formatted(const absl::StatusOr<Message>& answer, Text text) const {
    if (!answer.ok()) return answer.status();
    return format_ == "json" ? ToJson(*answer) + "\n" : text(*answer, StyleFor(stdout));
  }

  std::string format_;

 private:
  ProjectFlags project_flags_;
  ServiceFlags service_;
};

// For commands that show metrics in columns.
class MetricsCommand : public ProjectCommand {
 protected:
  std::vector<std::string> Formats() const override { return {"text", "json", "csv"}; }
  FilterFlags* Filter() override { return &filter_; }

  absl::StatusOr<std::vector<std::string>> Columns() const {
    std::vector<std::string> names = SplitList(absl::StrJoin(metrics_, ","));
    for (const std::string& name : names) {
      if (Metric::Named(name) == nullptr) return UnknownMetric(name);
    }
    if (names.empty())
      names = {"occupancy",     "vgprs",        "sgprs",           "spilled_vgprs",
               "scratch_bytes", "instructions", "divergent_values"};
    return names;
  }

  std::vector<std::string> metrics_;
  FilterFlags filter_;
};

class RunsCommand : public ProjectCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Text("[run]", "RUN", run_, "Show this run's totals and failures");
    flags.Text("--branch", "NAME", branch_, "Only the runs of this branch");
    flags.Number("--limit", "N", limit_, 1, 10'000, "How many to list (default: 50)");
    flags.Switch("--cancel", cancel_, "Cancel RUN");
    flags.Switch("--delete", delete_, "Delete RUN, and what only it refers to");
    flags.Number("--prune", "DAYS", prune_days_, 0, 100'000,
                 "Delete the runs that are older, but for the next baseline");
    flags.Switch("--dry-run", dry_run_, "Only say what would be deleted");
  }

  absl::StatusOr<std::string> Answer(const Session& session, const Project& project) override {
    if ((cancel_ || delete_) && run_.empty()) return absl::InvalidArgumentError("name the run");
    if (prune_days_ && (!run_.empty() || !branch_.empty()))
      return absl::InvalidArgumentError("--prune applies to the whole project");
    if (dry_run_ && (cancel_ || !(delete_ || prune_days_)))
      return absl::InvalidArgumentError("--dry-run goes only with --delete or --prune");
    // A scratch run has no project to be looked up in.
    if (int64_t id = 0;
        cancel_ && !delete_ && project.config.project().empty() && absl::SimpleAtoi(run_, &id)) {
      v1::RunDetails details;
      ASSIGN_OR_RETURN(*details.mutable_run(), session.Ask(&Client::Cancel, id));
      return Formatted<v1::RunDetails>(details, RunDetailsText);
    }
    if (project.config.project().empty() && run_.empty() && !prune_days_) {
      return Formatted(session.Ask(&Client::ListProjects, v1::ListProjectsRequest()), ProjectsText);
    }
    ASSIGN_OR_RETURN(const std::string name, project.Name());
    v1::DeleteRunsRequest deletion;
    deletion.set_project(name);
    deletion.set_dry_run(dry_run_);
    if (prune_days_) {
      deletion.set_older_than_seconds(uint64_t{*prune_days_} * 24 * 3600);
    } else if (run_.empty()) {
      v1::ListRunsRequest request;
      request.set_project(name);
      request.set_branch(ValidText(branch_));
      request.set_page_size(limit_.value_or(0));
      return Formatted(session.Ask(&Client::ListRuns, request), RunsText);
    } else {
      v1::GetRunRequest request;
      request.set_project(name);
      request.mutable_run()->set_name(ValidText(run_));
      ASSIGN_OR_RETURN(v1::RunDetails details, session.Ask(&Client::GetRun, request));
      if (cancel_) {
        ASSIGN_OR_RETURN(*details.mutable_run(), session.Ask(&Client::Cancel, details.run().id()));
      }
      if (!delete_) return Formatted<v1::RunDetails>(details, RunDetailsText);
      deletion.add_ids(details.run().id());
    }
    return Formatted(
        session.Ask(&Client::DeleteRuns, deletion),
        [&](const v1::DeleteRunsResponse& deleted, const Style&) {
          return absl::StrCat(
              dry_run_ ? "would delete " : "deleted ", Count(deleted.ids_size(), "run"),
              deleted.ids().empty() ? "" : ": ", absl::StrJoin(deleted.ids(), ", "),
              dry_run_ ? "" : absl::StrCat("; ", deleted.freed_bytes() >> 10, " KiB freed"), "\n");
        });
  }

  std::string run_;
  std::string branch_;
  std::optional<uint32_t> limit_;
  std::optional<uint32_t> prune_days_;
  bool cancel_ = false;
  bool delete_ = false;
  bool dry_run_ = false;
};

class ShowCommand : public ProjectCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Text("function", "NAME", function_, "Its symbol or demangled name");
    flags.Text("--run", "RUN", run_, "A run's id, a commit or a branch (default: the main branch)");
    flags.Text("--module", "NAME", module_, "If several have it");
    stage_.Declare(flags);
  }

  FilterFlags* Filter() override { return &filter_; }

  absl::StatusOr<std::string> Answer(const Session& session, const Project& project) override {
    v1::GetFunctionRequest request;
    ASSIGN_OR_RETURN(*request.mutable_project(), project.Name());
    *request.mutable_run() = filter_.ToRunRef(run_);
    request.mutable_id()->set_function(ValidText(function_));
    request.mutable_id()->set_module(ValidText(module_));
    request.set_stage(stage_.ToStage());
    return Formatted(session.Ask(&Client::GetFunction, request),
                     [](const v1::StoredFunction& stored, const Style& style) {
                       return OneLine(RunText(stored.run())) + "\n" +
                              ModuleText(stored.module(), {.style = style,
                                                           .all_functions = true,
                                                           .details = true,
                                                           .values = true,
                                                           .isa = true});
                     });
  }

  std::string function_;
  std::string run_;
  std::string module_;
  StageFlag stage_;
  FilterFlags filter_;
};

class HistoryCommand : public MetricsCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Text("[function]", "NAME", function_, "Without one, the project's totals");
    flags.Text("--branch,--run", "RUN", run_, "Where the history ends (default: the main branch)");
    flags.Text("--module", "NAME", module_, "If several have the function");
    flags.List("--metric", "LIST", metrics_, "The metrics to follow");
    flags.Switch("--changes", only_changes_, "Leave out the commits that changed nothing");
    flags.Number("--limit", "N", limit_, 1, UINT32_MAX, "How many runs to go back (default: 1000)");
  }

  absl::StatusOr<std::string> Answer(const Session& session, const Project& project) override {
    ASSIGN_OR_RETURN(const std::vector<std::string> columns, Columns());
    v1::HistoryRequest request;
    ASSIGN_OR_RETURN(*request.mutable_project(), project.Name());
    *request.mutable_run() = filter_.ToRunRef(run_);
    request.mutable_id()->set_function(ValidText(function_));
    request.mutable_id()->set_module(ValidText(module_));
    if (format_ == "text" || !metrics_.empty())
      request.mutable_metrics()->Add(columns.begin(), columns.end());
    request.set_max_runs(limit_.value_or(0));
    return Formatted(session.Ask(&Client::GetHistory, request), [&](const v1::History& history,
                                                                    const Style& style) {
      return format_ == "csv" ? HistoryCsv(history)
                              : HistoryText(history, columns, only_changes_, style);
    });
  }

  std::string function_;
  std::string run_;
  std::string module_;
  bool only_changes_ = false;
  std::optional<uint32_t> limit_;
};

class QueryCommand : public MetricsCommand {
  void DeclareOwn(Flags& flags) override {
    flags.List("[conditions]", "CONDITION", conditions_, "Such as 'vgprs>=64'");
    flags.Text("--run", "RUN", run_, "A run's id, a commit or a branch (default: the main branch)");
    flags.Number("--earlier", "N", earlier_, 0, UINT32_MAX, "Also search the N runs before it");
    flags.List("--finding", "RULE", findings_, "It has such a finding");
    flags.Text("--name", "PATTERN", name_, "Part of its name, or all of it with * and ?");
    flags.Text("--module", "PATTERN", module_, "Likewise for its module");
    flags.Text("--opcode", "PATTERN", opcode_, "It has an instruction that starts so, or matches");
    flags.Switch("--failed", failed_, "It did not compile");
    flags.Switch("--all", unreached_, "Also functions that no entry point reaches");
    flags.Text("--sort", "KEY", sort_, "A metric, name or module");
    flags.Switch("--descending", descending_, "The largest first");
    flags.List("--metric", "LIST", metrics_, "The columns of the text");
    flags.Number("--limit", "N", limit_, 1, 10'000,
                 "The size of a page (default: 50; in CSV, every page)");
    flags.Text("--page", "TOKEN", page_, "From the page before");
  }

  absl::StatusOr<std::string> Answer(const Session& session, const Project& project) override {
    ASSIGN_OR_RETURN(std::vector<std::string> columns, Columns());
    v1::QueryRequest request;
    ASSIGN_OR_RETURN(*request.mutable_project(), project.Name());
    *request.mutable_run() = filter_.ToRunRef(run_);
    request.set_earlier_runs(earlier_.value_or(0));
    std::vector<std::string> mentioned = {sort_};
    for (const std::string& condition : conditions_) {
      request.add_conditions(ValidText(condition));
      mentioned.emplace_back(
          absl::StripAsciiWhitespace(condition.substr(0, condition.find_first_of("<>=!"))));
    }
    for (const std::string& name : mentioned) {
      if (Metric::Named(name) != nullptr && std::ranges::count(columns, name) == 0)
        columns.push_back(name);
    }
    for (const std::string& rule : findings_) request.add_findings(ValidText(rule));
    request.set_name(ValidText(name_));
    request.set_module(ValidText(module_));
    request.set_opcode(ValidText(opcode_));
    request.set_only_failed(failed_);
    request.set_with_unreached(unreached_);
    request.set_order_by(ValidText(sort_));
    request.set_descending(descending_);
    const bool every_page = format_ == "csv" && !limit_;
    request.set_page_size(every_page ? UINT32_MAX : limit_.value_or(0));
    request.set_page_token(ValidText(page_));

    ASSIGN_OR_RETURN(v1::QueryResponse response, session.Ask(&Client::Query, request));
    if (!response.run().complete())
      PrintNotice(OneLine(RunText(response.run())) +
                  " is not complete, so functions may be missing");
    // The branch may move on between pages.
    request.mutable_run()->set_name(std::to_string(response.run().id()));
    for (request.set_page_token(response.next_page_token());
         every_page && !request.page_token().empty();) {
      ASSIGN_OR_RETURN(const v1::QueryResponse page, session.Ask(&Client::Query, request));
      response.mutable_rows()->MergeFrom(page.rows());
      request.set_page_token(page.next_page_token());
    }
    if (format_ == "json") return ToJson(response) + "\n";
    return format_ == "csv" ? QueryCsv(response) : QueryText(response, columns, StyleFor(stdout));
  }

  std::vector<std::string> conditions_;
  std::vector<std::string> findings_;
  std::string run_, name_, module_, opcode_, sort_, page_;
  std::optional<uint32_t> earlier_, limit_;
  bool failed_ = false;
  bool unreached_ = false;
  bool descending_ = false;
};

class RegressionsCommand : public ProjectCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Switch("--all", all_, "Also those that are accepted or fixed");
    flags.Number("--accept", "ID", accept_, 1, UINT32_MAX, "Accept this one");
    flags.Text("--note", "TEXT", note_, "Why it is acceptable");
  }

  absl::StatusOr<std::string> Answer(const Session& session, const Project& project) override {
    ASSIGN_OR_RETURN(const std::string name, project.Name());
    if (!accept_) {
      v1::ListRegressionsRequest request;
      request.set_project(name);
      request.set_with_closed(all_);
      return Formatted(session.Ask(&Client::ListRegressions, request), RegressionsText);
    }
    v1::AcceptRegressionRequest request;
    request.set_project(name);
    request.set_id(*accept_);
    request.set_note(ValidText(note_));
    v1::ListRegressionsResponse one;
    ASSIGN_OR_RETURN(*one.add_regressions(), session.Ask(&Client::AcceptRegression, request));
    return Formatted<v1::ListRegressionsResponse>(one, RegressionsText);
  }

  bool all_ = false;
  std::optional<uint32_t> accept_;
  std::string note_;
};

}  // namespace

std::unique_ptr<Command> MakeRunsCommand() { return std::make_unique<RunsCommand>(); }
std::unique_ptr<Command> MakeShowCommand() { return std::make_unique<ShowCommand>(); }
std::unique_ptr<Command> MakeHistoryCommand() { return std::make_unique<HistoryCommand>(); }
std::unique_ptr<Command> MakeQueryCommand() { return std::make_unique<QueryCommand>(); }
std::unique_ptr<Command> MakeRegressionsCommand() { return std::make_unique<RegressionsCommand>(); }

}  // namespace lanewise
