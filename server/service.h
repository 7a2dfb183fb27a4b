// The gRPC service; service.proto says what each call does.
//
// Every call goes through `Serve`, which admits the caller, and gets its project from the `Caller`.
// The calls are in three files: service_runs.cc, service_history.cc and service_admin.cc.
#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "lanewise/v1/service.grpc.pb.h"
#include "proto/rpc_status.h"
#include "server/access.h"
#include "server/scheduler.h"
#include "server/server.h"
#include "server/telemetry.h"
#include "server/tracking/timeline.h"

namespace lanewise {

class Service : public v1::Lanewise::Service {
 public:
  Service(const ServerOptions& options, storage::Database& database, const Access& access,
          Fleet& fleet, const Telemetry* telemetry, Scheduler& scheduler)
      : options_(options),
        database_(database),
        access_(access),
        fleet_(fleet),
        telemetry_(telemetry),
        scheduler_(scheduler) {}

  using Context = grpc::ServerContext;
  using Events = grpc::ServerWriter<v1::RunEvent>;

  // clang-format off
  grpc::Status FindMissingModules(Context*, const v1::FindMissingModulesRequest*,
                                  v1::FindMissingModulesResponse*) override;
  grpc::Status UploadModules(Context*, const v1::UploadModulesRequest*,
                             v1::UploadModulesResponse*) override;
  grpc::Status Analyze(Context*, const v1::AnalyzeRequest*, Events*) override;
  grpc::Status Submit(Context*, const v1::Batch*, v1::Run*) override;
  grpc::Status WatchRun(Context*, const v1::WatchRunRequest*, Events*) override;
  grpc::Status CancelRun(Context*, const v1::CancelRunRequest*, v1::Run*) override;
  grpc::Status Compile(Context*, const v1::CompileRequest*, v1::CompileResponse*) override;

  grpc::Status Compare(Context*, const v1::CompareRequest*, v1::Comparison*) override;
  grpc::Status ListProjects(Context*, const v1::ListProjectsRequest*,
                            v1::ListProjectsResponse*) override;
  grpc::Status ListRuns(Context*, const v1::ListRunsRequest*, v1::ListRunsResponse*) override;
  grpc::Status GetRun(Context*, const v1::GetRunRequest*, v1::RunDetails*) override;
  grpc::Status GetFunction(Context*, const v1::GetFunctionRequest*, v1::StoredFunction*) override;
  grpc::Status Query(Context*, const v1::QueryRequest*, v1::QueryResponse*) override;
  grpc::Status GetHistory(Context*, const v1::HistoryRequest*, v1::History*) override;
  grpc::Status ListRegressions(Context*, const v1::ListRegressionsRequest*,
                               v1::ListRegressionsResponse*) override;
  grpc::Status AcceptRegression(Context*, const v1::AcceptRegressionRequest*,
                                v1::Regression*) override;
  grpc::Status DeleteRuns(Context*, const v1::DeleteRunsRequest*, v1::DeleteRunsResponse*) override;

  grpc::Status ListToolchains(Context*, const v1::ListToolchainsRequest*,
                              v1::ListToolchainsResponse*) override;
  grpc::Status CreateToken(Context*, const v1::Token*, v1::Token*) override;
  grpc::Status ListTokens(Context*, const v1::ListTokensRequest*, v1::ListTokensResponse*) override;
  grpc::Status RevokeToken(Context*, const v1::RevokeTokenRequest*, v1::Token*) override;
  grpc::Status GetStatus(Context*, const v1::GetStatusRequest*, v1::Status*) override;
  grpc::Status GetMetrics(Context*, const v1::GetMetricsRequest*, v1::GetMetricsResponse*) override;
  // clang-format on

 private:
  // Runs `body(const Caller&)`, which gives a response or a status, if the caller has the role.
  template <typename Response, typename Body>
  grpc::Status Serve(Context* context, v1::Role role, Response* response, Body body) {
    const absl::StatusOr<Caller> caller = access_.Admit(*context, role);
    absl::StatusOr<Response> result =
        caller.ok() ? absl::StatusOr<Response>(body(*caller)) : caller.status();
    if (!result.ok()) return ToGrpc(result.status());
    *response = *std::move(result);
    return grpc::Status::OK;
  }

  // Like `Serve`, for a reader. `body(Connection&, const Timeline&)` sees one state of the project.
  template <typename Response, typename Body>
  grpc::Status ServeFromTimeline(Context* context, const std::string& project, Response* response,
                                 Body body);

  // Returns the digests.
  absl::StatusOr<std::vector<std::string>> Store(const std::string& project,
                                                 std::span<const std::string_view> contents);
  // Checks a batch, stores the modules that come with their content, and gives it the database's
  // name for its project. `key` is that of the run that it belongs to, if it is safe to retry.
  absl::StatusOr<v1::Batch> Prepare(const Caller& caller, const v1::Batch& batch,
                                    std::optional<std::string>& key);
  absl::StatusOr<storage::RunId> StartRun(const Caller& caller, const v1::Batch& batch,
                                          bool durable);
  // A run that the caller must not see is not found.
  absl::StatusOr<v1::Run> ReadRun(const Caller& caller, storage::RunId run);
  // Gives a run from the database the form that clients see.
  void Present(v1::Run& run) const;
  absl::Status Stream(Context& context, const Caller& caller, const v1::WatchRunRequest& request,
                      const std::function<bool(const v1::RunEvent&)>& send);
  absl::Status RunToEnd(Context& context, const Caller& caller, const v1::AnalyzeRequest& request,
                        const std::function<bool(const v1::RunEvent&)>& send);
  // A call holds one while it waits for engines. If such calls could take every thread, workers
  // would have none with which to end their wait.
  using Seat = std::shared_ptr<void>;
  absl::StatusOr<Seat> TakeSeat();
  v1::Status Describe();
  absl::Status TrimScratch(const Caller& caller);

  const ServerOptions& options_;
  storage::Database& database_;
  const Access& access_;
  Fleet& fleet_;
  const Telemetry* telemetry_;  // Null for the embedded service.
  const absl::Time started_ = absl::Now();
  Scheduler& scheduler_;
  std::atomic<int> waiting_calls_ = 0;
};

}  // namespace lanewise
