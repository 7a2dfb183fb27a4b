// The Lanewise client library.
//
//   absl::StatusOr<lanewise::Client> client = lanewise::Client::Connect("localhost:7450");
//   std::vector<lanewise::Input> inputs = {lanewise::Input::FromFile("blur.ll")};
//   absl::StatusOr<lanewise::v1::Report> report = client->Analyze(inputs);
//
// A call fails only if the service cannot be reached or refuses the request. A module that cannot
// be read or compiled has a result with an `error`, and does not affect the others.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/inputs.h"
#include "lanewise/v1/service.pb.h"
#include "proto/channel.h"

namespace lanewise {

struct CallOptions {
  std::string project;  // Empty means the scratch project.
  v1::View view = v1::VIEW_FULL;
  v1::Limits limits;
  v1::Origin origin;  // The commit and the shard, for `Analyze` and `Submit` in a project.
  absl::Time deadline = absl::InfiniteFuture();
  // For how long to try again, with backoff: while the server's queue is full, and while the server
  // is away in the middle of a run.
  absl::Duration wait_for_room = absl::Minutes(10);
  absl::Duration wait_for_server = absl::Seconds(15);
  // Hears how a run stands: when it starts and ends, and when it waits for something.
  std::function<void(const v1::Run&)> on_run;
  std::stop_token stop;  // Cancels the call from another thread.
};

// Gets a module's result and its place among the inputs, on the calling thread.
using ModuleCallback = std::function<void(size_t index, v1::ModuleResult result)>;

// Thread-safe, and cheap to copy.
class Client {
 public:
  // `address` is HOST:PORT. The connection is made by the first call.
  static absl::StatusOr<Client> Connect(const std::string& address,
                                        const ConnectOptions& options = {});
  explicit Client(std::shared_ptr<grpc::Channel> channel)
      : endpoint_{.channel = std::move(channel)} {}

  // Uploads the modules that the server lacks and waits for all results, which are in the order of
  // `inputs`. If the call is cancelled or passes its deadline, the server drops the work,
  // unless `options.origin` names a commit.
  absl::StatusOr<v1::Report> Analyze(std::span<const Input> inputs,
                                     const CallOptions& options = {}) const;
  // The same, but passes on each result as it finishes.
  absl::StatusOr<v1::Run> Analyze(std::span<const Input> inputs, const CallOptions& options,
                                  const ModuleCallback& on_module) const;

  // Starts a run that the server finishes by itself, even across a restart. Here an input that
  // cannot be read fails the call.
  absl::StatusOr<v1::Run> Submit(std::span<const Input> inputs,
                                 const CallOptions& options = {}) const;
  // Passes on all of a run's results, or of `options.origin`'s shard, and returns after the last.
  absl::StatusOr<v1::Run> Watch(int64_t run, const CallOptions& options,
                                const ModuleCallback& on_module) const;
  absl::StatusOr<v1::Run> Cancel(int64_t run, const CallOptions& options = {}) const;

  // Compiles a whole module to what llc would write.
  absl::StatusOr<v1::CompileResponse> Compile(const Input& input, v1::FileType file_type,
                                              const CallOptions& options = {}) const;

  // The other calls of service.proto, as it documents them. The request names the project.
  absl::StatusOr<v1::FindMissingModulesResponse> FindMissingModules(
      const v1::FindMissingModulesRequest& request, const CallOptions& options = {}) const;
  absl::StatusOr<v1::UploadModulesResponse> UploadModules(const v1::UploadModulesRequest& request,
                                                          const CallOptions& options = {}) const;
  absl::StatusOr<v1::Comparison> Compare(const v1::CompareRequest& request,
                                         const CallOptions& options = {}) const;
  absl::StatusOr<v1::ListProjectsResponse> ListProjects(const v1::ListProjectsRequest& request,
                                                        const CallOptions& options = {}) const;
  absl::StatusOr<v1::ListRunsResponse> ListRuns(const v1::ListRunsRequest& request,
                                                const CallOptions& options = {}) const;
  absl::StatusOr<v1::RunDetails> GetRun(const v1::GetRunRequest& request,
                                        const CallOptions& options = {}) const;
  absl::StatusOr<v1::StoredFunction> GetFunction(const v1::GetFunctionRequest& request,
                                                 const CallOptions& options = {}) const;
  absl::StatusOr<v1::QueryResponse> Query(const v1::QueryRequest& request,
                                          const CallOptions& options = {}) const;
  absl::StatusOr<v1::History> GetHistory(const v1::HistoryRequest& request,
                                         const CallOptions& options = {}) const;
  absl::StatusOr<v1::ListRegressionsResponse> ListRegressions(
      const v1::ListRegressionsRequest& request, const CallOptions& options = {}) const;
  absl::StatusOr<v1::Regression> AcceptRegression(const v1::AcceptRegressionRequest& request,
                                                  const CallOptions& options = {}) const;
  absl::StatusOr<v1::DeleteRunsResponse> DeleteRuns(const v1::DeleteRunsRequest& request,
                                                    const CallOptions& options = {}) const;
  absl::StatusOr<v1::ListToolchainsResponse> ListToolchains(
      const v1::ListToolchainsRequest& request, const CallOptions& options = {}) const;
  absl::StatusOr<v1::Token> CreateToken(const v1::Token& request,
                                        const CallOptions& options = {}) const;
  absl::StatusOr<v1::ListTokensResponse> ListTokens(const v1::ListTokensRequest& request,
                                                    const CallOptions& options = {}) const;
  absl::StatusOr<v1::Token> RevokeToken(const v1::RevokeTokenRequest& request,
                                        const CallOptions& options = {}) const;
  absl::StatusOr<v1::Status> GetStatus(const v1::GetStatusRequest& request,
                                       const CallOptions& options = {}) const;
  absl::StatusOr<v1::GetMetricsResponse> GetMetrics(const v1::GetMetricsRequest& request,
                                                    const CallOptions& options = {}) const;

 private:
  Endpoint endpoint_;
};

}  // namespace lanewise
