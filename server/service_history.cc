// The calls that read and tend what a project has stored.

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "proto/status.h"
#include "server/links.h"
#include "server/service.h"
#include "server/tracking/comparison.h"
#include "server/tracking/history.h"
#include "server/tracking/regressions.h"
#include "server/tracking/run_names.h"
#include "storage/eviction.h"
#include "storage/regressions.h"

namespace lanewise {
namespace {

using storage::Connection;
using TimelineRun = Timeline::Run;

constexpr uint32_t kDefaultPageSize = 50;
constexpr uint32_t kMaxPageSize = 10'000;
constexpr int kMaxFailures = 200;

v1::Regression Presented(Connection& db, const std::string& project, v1::Regression regression) {
  regression.set_project(project);
  if (!storage::RunExists(db, regression.good_run())) regression.clear_good_run();
  if (!storage::RunExists(db, regression.bad_run())) regression.clear_bad_run();
  return regression;
}

absl::StatusOr<storage::NamedFunction> OnlyFunction(Connection& db, storage::RunId run,
                                                    const v1::GetFunctionRequest& request) {
  ASSIGN_OR_RETURN(const auto found, LookUpFunction(db, run, request.id(), request.run().only()));
  if (found.size() == 1) return found.front();
  std::string list;
  for (size_t i = 0; i < std::min<size_t>(found.size(), 10); ++i) {
    const v1::FunctionId& id = found[i].id;
    absl::StrAppendFormat(&list, "\n  %s in %s for %s", id.function(), id.module(),
                          id.configuration());
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("%d functions match %s: choose one with --module, --gpu or --configuration%s",
                      found.size(), request.id().function(), list));
}

absl::StatusOr<std::vector<storage::RunId>> RunsToDelete(Connection& db, const Timeline& timeline,
                                                         const v1::DeleteRunsRequest& request) {
  std::set<storage::RunId> ids;
  for (storage::RunId id : request.ids()) {
    if (timeline.Find(id) == nullptr)
      return absl::NotFoundError(absl::StrFormat("the project has no run %d", id));
    ids.insert(id);
  }
  if (request.has_older_than_seconds()) {
    const TimelineRun* head = timeline.Head(timeline.project().main_branch);
    const std::vector<const TimelineRun*> line =
        head != nullptr ? timeline.Line(*head) : std::vector<const TimelineRun*>();
    const int64_t now = absl::ToUnixSeconds(absl::Now());
    for (const TimelineRun& run : timeline.runs()) {
      const bool is_baseline =
          !line.empty() &&
          (&run == line[0] || (!run.commit.empty() && run.commit == line[0]->commit));
      if (!is_baseline &&
          std::cmp_greater_equal(now - run.created_at, request.older_than_seconds()) &&
          storage::GetRun(db, run.id).state() != v1::Run::STATE_RUNNING) {
        ids.insert(run.id);
      }
    }
  }
  return std::vector(ids.begin(), ids.end());
}

}  // namespace

template <typename Response, typename Body>
grpc::Status Service::ServeFromTimeline(Context* context, const std::string& project,
                                        Response* response, Body body) {
  return Serve(context, v1::ROLE_READER, response,
               [&](const Caller& caller) -> absl::StatusOr<Response> {
                 ASSIGN_OR_RETURN(const std::string name, caller.Project(project));
                 return database_.Snapshot([&](Connection& db) -> absl::StatusOr<Response> {
                   return body(db, Timeline::Load(db, storage::GetProject(db, name)));
                 });
               });
}

grpc::Status Service::Compare(Context* context, const v1::CompareRequest* request,
                              v1::Comparison* response) {
  return ServeFromTimeline(
      context, request->project(), response,
      [&](Connection& db, const Timeline& timeline) -> absl::StatusOr<v1::Comparison> {
        ASSIGN_OR_RETURN(v1::Comparison comparison, CompareRuns(db, timeline, *request));
        if (comparison.has_before()) Present(*comparison.mutable_before());
        Present(*comparison.mutable_after());
        comparison.set_url(ComparisonLink(options_.dashboard_url, comparison));
        return comparison;
      });
}

grpc::Status Service::ListProjects(Context* context, const v1::ListProjectsRequest*,
                                   v1::ListProjectsResponse* response) {
  return Serve(context, v1::ROLE_READER, response, [&](const Caller& caller) {
    return database_.Snapshot([&](Connection& db) {
      v1::ListProjectsResponse all = storage::ListProjects(db);
      v1::ListProjectsResponse visible;
      for (v1::ListProjectsResponse::Project& project : *all.mutable_projects()) {
        if (project.has_latest_run()) Present(*project.mutable_latest_run());
        if (caller.CanSee(project.name())) *visible.add_projects() = std::move(project);
      }
      return visible;
    });
  });
}

grpc::Status Service::ListRuns(Context* context, const v1::ListRunsRequest* request,
                               v1::ListRunsResponse* response) {
  return Serve(
      context, v1::ROLE_READER, response,
      [&](const Caller& caller) -> absl::StatusOr<v1::ListRunsResponse> {
        ASSIGN_OR_RETURN(const std::string project, caller.Project(request->project()));
        storage::RunId before = INT64_MAX;
        if (!request->page_token().empty() && !absl::SimpleAtoi(request->page_token(), &before)) {
          return absl::InvalidArgumentError("the page token is not one that ListRuns gave");
        }
        const size_t size = request->page_size() == 0
                                ? kDefaultPageSize
                                : std::min(request->page_size(), kMaxPageSize);
        ASSIGN_OR_RETURN(std::vector<v1::Run> runs, database_.Snapshot([&](Connection& db) {
          return storage::ListRuns(db, storage::GetProject(db, project).id, request->branch(),
                                   before, size + 1);
        }));
        v1::ListRunsResponse page;
        if (runs.size() > size) {
          runs.pop_back();
          page.set_next_page_token(std::to_string(runs.back().id()));
        }
        for (v1::Run& run : runs) Present(*page.add_runs() = std::move(run));
        return page;
      });
}

grpc::Status Service::GetRun(Context* context, const v1::GetRunRequest* request,
                             v1::RunDetails* response) {
  return ServeFromTimeline(
      context, request->project(), response,
      [&](Connection& db, const Timeline& timeline) -> absl::StatusOr<v1::RunDetails> {
        ASSIGN_OR_RETURN(const TimelineRun* run, ResolveRun(timeline, request->run()));
        v1::RunDetails details;
        Present(*details.mutable_run() = storage::GetRun(db, run->id));
        for (v1::Totals& totals : storage::SumTotals(db, run->id))
          *details.add_totals() = std::move(totals);
        if (details.run().failed_modules() == 0) return details;
        for (const storage::RunModule& module :
             storage::ListRunModules(db, run->id, request->run().only())) {
          if (!module.failed || details.failures_size() == kMaxFailures) continue;
          v1::RunDetails::Failure& failure = *details.add_failures();
          failure.mutable_module()->set_module(module.name);
          failure.mutable_module()->set_configuration(module.configuration.label);
          *failure.mutable_error() = storage::ModuleReader(db, module.result).headings().error();
        }
        return details;
      });
}

grpc::Status Service::GetFunction(Context* context, const v1::GetFunctionRequest* request,
                                  v1::StoredFunction* response) {
  return Serve(
      context, v1::ROLE_READER, response,
      [&](const Caller& caller) -> absl::StatusOr<v1::StoredFunction> {
        ASSIGN_OR_RETURN(const std::string name, caller.Project(request->project()));
        v1::StoredFunction stored;
        v1::AnalyzeRequest listing;
        RETURN_IF_ERROR(database_.Snapshot([&](Connection& db) -> absl::Status {
          const Timeline timeline = Timeline::Load(db, storage::GetProject(db, name));
          ASSIGN_OR_RETURN(const TimelineRun* run, ResolveCompleteRun(timeline, request->run()));
          ASSIGN_OR_RETURN(const storage::NamedFunction function,
                           OnlyFunction(db, run->id, *request));
          Present(*stored.mutable_run() = storage::GetRun(db, run->id));
          *stored.mutable_id() = function.id;
          const storage::ModuleReader reader(db, function.module);
          v1::ModuleResult& module = *stored.mutable_module() = reader.LoadAll(v1::VIEW_STATUS);
          module.set_name(function.id.module());
          *module.add_functions() = reader.Load(function.position, v1::VIEW_FULL);
          if (!module.functions(0).has_error()) module.clear_error();
          if (request->stage() > v1::STAGE_INPUT || request->with_outline()) {
            *listing.mutable_batch()->add_modules() =
                storage::ReadSubmittedModule(db, run->id, function.module);
          }
          return absl::OkStatus();
        }));
        if (!listing.has_batch()) return stored;

        // The listing is made in the scratch project, so that reading adds nothing to this one.
        v1::FunctionResult& function = *stored.mutable_module()->mutable_functions(0);
        v1::Options& options = *listing.mutable_batch()->mutable_modules(0)->mutable_options();
        options.set_stage(request->stage());
        options.clear_functions();
        options.add_functions(function.name());
        options.set_with_outline(request->with_outline());
        auto compile = [&](bool with_isa_links) -> absl::StatusOr<v1::FunctionResult> {
          options.set_with_isa_links(with_isa_links);
          v1::ModuleResult fresh;
          RETURN_IF_ERROR(RunToEnd(*context, caller, listing, [&](const v1::RunEvent& event) {
            if (event.has_finished()) fresh = event.finished().module();
            return true;
          }));
          auto found = std::ranges::find(*fresh.mutable_functions(), function.name(),
                                         &v1::FunctionResult::name);
          if (found == fresh.mutable_functions()->end())
            return absl::InternalError(fresh.error().message());
          return std::move(*found);
        };
        ASSIGN_OR_RETURN(v1::FunctionResult listed, compile(request->with_outline()));
        if (options.with_isa_links() && listed.isa() != function.isa()) {
          ASSIGN_OR_RETURN(listed, compile(/*with_isa_links=*/false));
        }
        if (listed.isa() != function.isa()) {
          return absl::FailedPreconditionError(
              absl::StrFormat("the toolchain %s has changed since this run, and gives other code: "
                              "submit the commit again",
                              options.toolchain()));
        }
        // Findings are told apart by their debug locations, which links replace.
        listed.mutable_findings()->Swap(function.mutable_findings());
        function = std::move(listed);
        return stored;
      });
}

grpc::Status Service::Query(Context* context, const v1::QueryRequest* request,
                            v1::QueryResponse* response) {
  return ServeFromTimeline(
      context, request->project(), response,
      [&](Connection& db, const Timeline& timeline) -> absl::StatusOr<v1::QueryResponse> {
        ASSIGN_OR_RETURN(const TimelineRun* last, ResolveCompleteRun(timeline, request->run()));
        std::vector<storage::RunId> runs = {last->id};
        for (const TimelineRun* run : timeline.Line(*last)) {
          if (run != last && runs.size() <= request->earlier_runs()) runs.push_back(run->id);
        }
        ASSIGN_OR_RETURN(v1::QueryResponse found, storage::QueryFunctions(db, runs, *request));
        Present(*found.mutable_run() = storage::GetRun(db, last->id));
        return found;
      });
}

grpc::Status Service::GetHistory(Context* context, const v1::HistoryRequest* request,
                                 v1::History* response) {
  return ServeFromTimeline(
      context, request->project(), response,
      [&](Connection& db, const Timeline& timeline) -> absl::StatusOr<v1::History> {
        ASSIGN_OR_RETURN(v1::History history, ReadHistory(db, timeline, *request));
        for (v1::Run& run : *history.mutable_runs()) Present(run);
        return history;
      });
}

grpc::Status Service::ListRegressions(Context* context, const v1::ListRegressionsRequest* request,
                                      v1::ListRegressionsResponse* response) {
  return Serve(
      context, v1::ROLE_READER, response,
      [&](const Caller& caller) -> absl::StatusOr<v1::ListRegressionsResponse> {
        ASSIGN_OR_RETURN(const std::string project, caller.Project(request->project()));
        RETURN_IF_ERROR(TrackRegressions(database_, project));
        return database_.Snapshot([&](Connection& db) {
          v1::ListRegressionsResponse list;
          for (storage::RegressionRecord& record :
               storage::ListRegressions(db, storage::GetProject(db, project).id)) {
            const v1::Regression& regression = record.regression;
            if ((request->with_closed() || regression.state() == v1::Regression::STATE_OPEN) &&
                (request->bad_run() == 0 || request->bad_run() == regression.bad_run())) {
              *list.add_regressions() = Presented(db, request->project(), regression);
            }
          }
          return list;
        });
      });
}

grpc::Status Service::AcceptRegression(Context* context, const v1::AcceptRegressionRequest* request,
                                       v1::Regression* response) {
  return Serve(
      context, v1::ROLE_SUBMITTER, response,
      [&](const Caller& caller) -> absl::StatusOr<v1::Regression> {
        ASSIGN_OR_RETURN(const std::string name, caller.Project(request->project()));
        if (request->note().find_first_not_of(" \t\n") == std::string::npos ||
            request->note().size() > 10'000) {
          return absl::InvalidArgumentError(
              "say in a note, of at most 10,000 bytes, why it is acceptable");
        }
        return database_.WriteDurably([&](Connection& db) -> absl::StatusOr<v1::Regression> {
          const storage::ProjectId project = storage::GetProject(db, name).id;
          for (storage::RegressionRecord& record : storage::ListRegressions(db, project)) {
            if (record.regression.id() != request->id()) continue;
            record.regression.set_note(request->note());
            if (!record.fixed_run) record.regression.set_state(v1::Regression::STATE_ACCEPTED);
            storage::PutRegression(db, project, record);
            return Presented(db, request->project(), record.regression);
          }
          return absl::NotFoundError(
              absl::StrFormat("the project has no regression %d", request->id()));
        });
      });
}

grpc::Status Service::DeleteRuns(Context* context, const v1::DeleteRunsRequest* request,
                                 v1::DeleteRunsResponse* response) {
  return Serve(context, v1::ROLE_ADMIN, response,
               [&](const Caller& caller) -> absl::StatusOr<v1::DeleteRunsResponse> {
                 ASSIGN_OR_RETURN(const std::string name, caller.Project(request->project()));
                 // What these runs show must be on record before they go. On a full disk, they go
                 // all the same.
                 TrackRegressions(database_, name).IgnoreError();
                 ASSIGN_OR_RETURN(
                     const std::vector<storage::RunId> ids, database_.Snapshot([&](Connection& db) {
                       return RunsToDelete(db, Timeline::Load(db, storage::GetProject(db, name)),
                                           *request);
                     }));
                 v1::DeleteRunsResponse deleted;
                 deleted.mutable_ids()->Add(ids.begin(), ids.end());
                 if (request->dry_run()) return deleted;
                 for (storage::RunId id : request->ids()) RETURN_IF_ERROR(scheduler_.Cancel(id));
                 RETURN_IF_ERROR(database_.WriteDurably([&](Connection& db) {
                   const storage::ProjectId project = storage::GetProject(db, name).id;
                   const int64_t before = storage::ProjectBytes(db, project);
                   for (storage::RunId id : ids) storage::DeleteRun(db, project, id);
                   storage::CollectGarbage(db, project, options_.scratch_grace);
                   deleted.set_freed_bytes(before - storage::ProjectBytes(db, project));
                   return TrackWithout(db, name, {request->ids().begin(), request->ids().end()});
                 }));
                 return deleted;
               });
}

}  // namespace lanewise
