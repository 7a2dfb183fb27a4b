#include "client/client.h"

#include "absl/container/flat_hash_set.h"
#include "client/backoff.h"
#include "client/upload.h"
#include "grpcpp/channel.h"
#include "lanewise/v1/service.grpc.pb.h"
#include "proto/rpc_status.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using Stub = v1::Lanewise::Stub;

// Runs `call` with the caller's deadline and cancellation.
absl::Status Invoke(const Endpoint& endpoint, const CallOptions& options,
                    const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call) {
  grpc::ClientContext context;
  if (options.deadline != absl::InfiniteFuture())
    context.set_deadline(absl::ToChronoTime(options.deadline));
  const std::stop_callback cancel(options.stop, [&] { context.TryCancel(); });
  endpoint.Authorize(context);
  Stub stub(endpoint.channel);
  const grpc::Status status = call(stub, &context);
  // gRPC cancels the calls that reach a server while it shuts down.
  if (status.error_code() == grpc::CANCELLED && !options.stop.stop_requested()) {
    return absl::UnavailableError("the server is stopping");
  }
  return FromGrpc(status);
}

template <typename Request, typename Response>
absl::StatusOr<Response> Unary(const Endpoint& endpoint,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request, const CallOptions& options) {
  Response response;
  RETURN_IF_ERROR(Invoke(endpoint, options, [&](Stub& stub, grpc::ClientContext* context) {
    return (stub.*method)(context, request, &response);
  }));
  return response;
}

// Reads a run's events, across a restart of the server.
class RunReader {
 public:
  RunReader(const Endpoint& endpoint, const CallOptions& options, ModuleCallback on_module)
      : endpoint_(endpoint), options_(options), on_module_(std::move(on_module)) {}

  // `open(stub, context)` starts the first stream.
  template <typename Open>
  absl::StatusOr<v1::Run> Follow(Open open) {
    const absl::Status status = Read(open);
    if (absl::IsUnavailable(status) && started()) return Watch(run_.id());
    RETURN_IF_ERROR(status);
    return run_;
  }

  absl::StatusOr<v1::Run> Watch(int64_t run) {
    v1::WatchRunRequest request;
    request.set_id(run);
    request.set_view(options_.view);
    request.set_shard(options_.origin.shard());
    Backoff for_room(options_, options_.wait_for_room);
    Backoff for_server(options_, options_.wait_for_server);
    while (true) {
      const size_t events = events_;
      absl::Status status = Read([&](Stub& stub, grpc::ClientContext* context) {
        return stub.WatchRun(context, request);
      });
      if (status.ok()) return run_;
      if (events_ != events) for_room = Backoff(options_, options_.wait_for_room);
      const bool is_full = absl::IsResourceExhausted(status);
      if (events_ != events || is_full) for_server = Backoff(options_, options_.wait_for_server);
      if (!(is_full ? for_room.Wait()
                    : absl::IsUnavailable(status) && for_server.WaitFor(endpoint_)))
        return status;
    }
  }

  bool started() const { return events_ > 0; }

 private:
  template <typename Open>
  absl::Status Read(Open open) {
    return Invoke(endpoint_, options_, [&](Stub& stub, grpc::ClientContext* context) {
      const std::unique_ptr<grpc::ClientReader<v1::RunEvent>> stream = open(stub, context);
      for (v1::RunEvent event; stream->Read(&event); ++events_) {
        v1::FinishedModule* finished = event.has_finished() ? event.mutable_finished() : nullptr;
        if (finished == nullptr) {
          run_ = event.run();
          if (options_.on_run) options_.on_run(run_);
        } else if (seen_.emplace(finished->shard(), finished->index()).second) {
          on_module_(finished->index(), std::move(*finished->mutable_module()));
        }
      }
      return stream->Finish();
    });
  }

  const Endpoint& endpoint_;
  const CallOptions& options_;
  const ModuleCallback on_module_;
  v1::Run run_;
  size_t events_ = 0;
  // A stream starts from the run's first result.
  absl::flat_hash_set<std::pair<uint32_t, uint32_t>> seen_;
};

// Uploads, then calls `use(Uploaded&, bool& started)`. Until it has started, it is called again
// while the queue is full; and once more after another upload, if the scratch project has dropped a
// module in between.
template <typename Use>
auto WithUploaded(const Client& client, std::span<const Input> inputs, const CallOptions& options,
                  Use use) -> std::invoke_result_t<Use, Uploaded&, bool&> {
  Backoff backoff(options, options.wait_for_room);
  for (bool last_upload = false;; last_upload = true) {
    ASSIGN_OR_RETURN(Uploaded uploaded, Upload(client, inputs, options));
    bool started = false;
    auto result = use(uploaded, started);
    while (absl::IsResourceExhausted(result.status()) && !started && backoff.Wait())
      result = use(uploaded, started);
    if (!absl::IsNotFound(result.status()) || started || last_upload) return result;
  }
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address, const ConnectOptions& options) {
  Client client(nullptr);
  ASSIGN_OR_RETURN(client.endpoint_, Endpoint::Connect(address, options));
  return client;
}

absl::StatusOr<v1::Report> Client::Analyze(std::span<const Input> inputs,
                                           const CallOptions& options) const {
  v1::Report report;
  for (size_t i = 0; i < inputs.size(); ++i) report.add_modules();
  ASSIGN_OR_RETURN(const v1::Run run,
                   Analyze(inputs, options, [&](size_t index, v1::ModuleResult result) {
                     *report.mutable_modules(index) = std::move(result);
                   }));
  *report.mutable_work() = run.work();
  return report;
}

absl::StatusOr<v1::Run> Client::Analyze(std::span<const Input> inputs, const CallOptions& options,
                                        const ModuleCallback& on_module) const {
  auto analyze = [&](Uploaded& uploaded, bool& started) -> absl::StatusOr<v1::Run> {
    v1::AnalyzeRequest request;
    *request.mutable_batch() = uploaded.batch;
    request.set_view(options.view);
    RunReader reader(endpoint_, options, [&](size_t index, v1::ModuleResult result) {
      if (index < uploaded.indexes.size()) on_module(uploaded.indexes[index], std::move(result));
    });
    const absl::StatusOr<v1::Run> ended = reader.Follow(
        [&](Stub& stub, grpc::ClientContext* context) { return stub.Analyze(context, request); });
    started = reader.started();
    ASSIGN_OR_RETURN(v1::Run run, ended);
    if (run.state() != v1::Run::STATE_DONE) return absl::AbortedError("the run was cancelled");
    for (const auto& [index, error] : uploaded.unreadable) {
      v1::ModuleResult result;
      result.set_name(ValidText(inputs[index].name));
      *result.mutable_error() = error;
      on_module(index, std::move(result));
    }
    return run;
  };
  return WithUploaded(*this, inputs, options, analyze);
}

absl::StatusOr<v1::Run> Client::Submit(std::span<const Input> inputs,
                                       const CallOptions& options) const {
  return WithUploaded(
      *this, inputs, options, [&](Uploaded& uploaded, bool&) -> absl::StatusOr<v1::Run> {
        if (uploaded.unreadable.empty())
          return Unary(endpoint_, &Stub::Submit, uploaded.batch, options);
        const auto& [index, error] = *uploaded.unreadable.begin();
        return absl::InvalidArgumentError(inputs[index].name + ": " + error.message());
      });
}

absl::StatusOr<v1::Run> Client::Watch(int64_t run, const CallOptions& options,
                                      const ModuleCallback& on_module) const {
  return RunReader(endpoint_, options, on_module).Watch(run);
}

absl::StatusOr<v1::Run> Client::Cancel(int64_t run, const CallOptions& options) const {
  v1::CancelRunRequest request;
  request.set_id(run);
  return Unary(endpoint_, &Stub::CancelRun, request, options);
}

absl::StatusOr<v1::CompileResponse> Client::Compile(const Input& input, v1::FileType file_type,
                                                    const CallOptions& options) const {
  auto compile = [&](Uploaded& uploaded, bool&) -> absl::StatusOr<v1::CompileResponse> {
    if (!uploaded.unreadable.empty()) {
      v1::CompileResponse response;
      *response.mutable_error() = uploaded.unreadable.begin()->second;
      return response;
    }
    v1::CompileRequest request;
    request.set_project(options.project);
    *request.mutable_module() = uploaded.batch.modules(0);
    request.set_file_type(file_type);
    *request.mutable_limits() = options.limits;
    return Unary(endpoint_, &Stub::Compile, request, options);
  };
  return WithUploaded(*this, {&input, 1}, options, compile);
}

absl::StatusOr<v1::FindMissingModulesResponse> Client::FindMissingModules(
    const v1::FindMissingModulesRequest& request, const CallOptions& options) const {
  return Unary(endpoint_, &Stub::FindMissingModules, request, options);
}

absl::StatusOr<v1::UploadModulesResponse> Client::UploadModules(
    const v1::UploadModulesRequest& request, const CallOptions& options) const {
  return Unary(endpoint_, &Stub::UploadModules, request, options);
}

absl::StatusOr<v1::Comparison> Client::Compare(const v1::CompareRequest& request,
                                               const CallOptions& options) const {
  return Unary(endpoint_, &Stub::Compare, request, options);
}

absl::StatusOr<v1::ListProjectsResponse> Client::ListProjects(
    const v1::ListProjectsRequest& request, const CallOptions& options) const {
  return Unary(endpoint_, &Stub::ListProjects, request, options);
}

absl::StatusOr<v1::ListRunsResponse> Client::ListRuns(const v1::ListRunsRequest& request,
                                                      const CallOptions& options) const {
  return Unary(endpoint_, &Stub::ListRuns, request, options);
}

absl::StatusOr<v1::RunDetails> Client::GetRun(const v1::GetRunRequest& request,
                                              const CallOptions& options) const {
  return Unary(endpoint_, &Stub::GetRun, request, options);
}

absl::StatusOr<v1::StoredFunction> Client::GetFunction(const v1::GetFunctionRequest& request,
                                                       const CallOptions& options) const {
  return Unary(endpoint_, &Stub::GetFunction, request, options);
}

absl::StatusOr<v1::QueryResponse> Client::Query(const v1::QueryRequest& request,
                                                const CallOptions& options) const {
  return Unary(endpoint_, &Stub::Query, request, options);
}

absl::StatusOr<v1::History> Client::GetHistory(const v1::HistoryRequest& request,
                                               const CallOptions& options) const {
  return Unary(endpoint_, &Stub::GetHistory, request, options);
}

absl::StatusOr<v1::ListRegressionsResponse> Client::ListRegressions(
    const v1::ListRegressionsRequest& request, const CallOptions& options) const {
  return Unary(endpoint_, &Stub::ListRegressions, request, options);
}

absl::StatusOr<v1::Regression> Client::AcceptRegression(const v1::AcceptRegressionRequest& request,
                                                        const CallOptions& options) const {
  return Unary(endpoint_, &Stub::AcceptRegression, request, options);
}

absl::StatusOr<v1::DeleteRunsResponse> Client::DeleteRuns(const v1::DeleteRunsRequest& request,
                                                          const CallOptions& options) const {
  return Unary(endpoint_, &Stub::DeleteRuns, request, options);
}

absl::StatusOr<v1::ListToolchainsResponse> Client::ListToolchains(
    const v1::ListToolchainsRequest& request, const CallOptions& options) const {
  return Unary(endpoint_, &Stub::ListToolchains, request, options);
}

absl::StatusOr<v1::Token> Client::CreateToken(const v1::Token& request,
                                              const CallOptions& options) const {
  return Unary(endpoint_, &Stub::CreateToken, request, options);
}

absl::StatusOr<v1::ListTokensResponse> Client::ListTokens(const v1::ListTokensRequest& request,
                                                          const CallOptions& options) const {
  return Unary(endpoint_, &Stub::ListTokens, request, options);
}

absl::StatusOr<v1::Token> Client::RevokeToken(const v1::RevokeTokenRequest& request,
                                              const CallOptions& options) const {
  return Unary(endpoint_, &Stub::RevokeToken, request, options);
}

absl::StatusOr<v1::Status> Client::GetStatus(const v1::GetStatusRequest& request,
                                             const CallOptions& options) const {
  return Unary(endpoint_, &Stub::GetStatus, request, options);
}

absl::StatusOr<v1::GetMetricsResponse> Client::GetMetrics(const v1::GetMetricsRequest& request,
                                                          const CallOptions& options) const {
  return Unary(endpoint_, &Stub::GetMetrics, request, options);
}

}  // namespace lanewise
