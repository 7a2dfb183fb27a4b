#include "client/client.h"

#include "client/upload.h"
#include "grpcpp/channel.h"
#include "grpcpp/create_channel.h"
#include "lanewise/v1/service.grpc.pb.h"
#include "proto/address.h"
#include "proto/rpc_status.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using Stub = v1::Lanewise::Stub;

// Runs `call` with the caller's deadline and cancellation.
absl::Status Invoke(const std::shared_ptr<grpc::Channel>& channel, const CallOptions& options,
                    const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call) {
  grpc::ClientContext context;
  if (options.deadline != absl::InfiniteFuture())
    context.set_deadline(absl::ToChronoTime(options.deadline));
  const std::stop_callback cancel(options.stop, [&] { context.TryCancel(); });
  Stub stub(channel);
  return FromGrpc(call(stub, &context));
}

template <typename Request, typename Response>
absl::StatusOr<Response> Unary(const std::shared_ptr<grpc::Channel>& channel,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request, const CallOptions& options) {
  Response response;
  RETURN_IF_ERROR(Invoke(channel, options, [&](Stub& stub, grpc::ClientContext* context) {
    return (stub.*method)(context, request, &response);
  }));
  return response;
}

grpc::Status ReadEvents(grpc::ClientReader<v1::RunEvent>& events, const CallOptions& options,
                        const ModuleCallback& on_module, v1::Run& run) {
  for (v1::RunEvent event; events.Read(&event);) {
    if (event.has_run()) {
      run = event.run();
      if (options.on_run) options.on_run(run);
    } else {
      on_module(event.finished().index(), std::move(*event.mutable_finished()->mutable_module()));
    }
  }
  return events.Finish();
}

// Uploads, then calls `use(Uploaded&, bool& started)`. The scratch project may drop a module
// between the two, in which case both are done again.
template <typename Use>
auto WithUploaded(const Client& client, std::span<const Input> inputs, const CallOptions& options,
                  Use use) -> std::invoke_result_t<Use, Uploaded&, bool&> {
  for (bool last_try = false;; last_try = true) {
    ASSIGN_OR_RETURN(Uploaded uploaded, Upload(client, inputs, options));
    bool started = false;
    auto result = use(uploaded, started);
    if (!absl::IsNotFound(result.status()) || started || last_try) return result;
  }
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address) {
  ASSIGN_OR_RETURN(const Address parsed, Address::Parse(address));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Modules meant for this machine must not go to the proxy that the environment names.
  if (parsed.IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return Client(grpc::CreateCustomChannel("dns:///" + parsed.ToString(),
                                          grpc::InsecureChannelCredentials(), arguments));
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
    *request.mutable_batch() = std::move(uploaded.batch);
    request.set_view(options.view);
    auto pass_on = [&](size_t index, v1::ModuleResult result) {
      on_module(uploaded.indexes.at(index), std::move(result));
    };
    v1::Run run;
    const absl::Status status =
        Invoke(channel_, options, [&](Stub& stub, grpc::ClientContext* context) {
          return ReadEvents(*stub.Analyze(context, request), options, pass_on, run);
        });
    started = run.id() != 0;
    RETURN_IF_ERROR(status);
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
          return Unary(channel_, &Stub::Submit, uploaded.batch, options);
        const auto& [index, error] = *uploaded.unreadable.begin();
        return absl::InvalidArgumentError(inputs[index].name + ": " + error.message());
      });
}

absl::StatusOr<v1::Run> Client::Watch(int64_t run, const CallOptions& options,
                                      const ModuleCallback& on_module) const {
  v1::WatchRunRequest request;
  request.set_id(run);
  request.set_view(options.view);
  request.set_shard(options.origin.shard());
  v1::Run last;
  RETURN_IF_ERROR(Invoke(channel_, options, [&](Stub& stub, grpc::ClientContext* context) {
    return ReadEvents(*stub.WatchRun(context, request), options, on_module, last);
  }));
  return last;
}

absl::StatusOr<v1::Run> Client::Cancel(int64_t run, const CallOptions& options) const {
  v1::CancelRunRequest request;
  request.set_id(run);
  return Unary(channel_, &Stub::CancelRun, request, options);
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
    return Unary(channel_, &Stub::Compile, request, options);
  };
  return WithUploaded(*this, {&input, 1}, options, compile);
}

absl::StatusOr<v1::FindMissingModulesResponse> Client::FindMissingModules(
    const v1::FindMissingModulesRequest& request, const CallOptions& options) const {
  return Unary(channel_, &Stub::FindMissingModules, request, options);
}

absl::StatusOr<v1::UploadModulesResponse> Client::UploadModules(
    const v1::UploadModulesRequest& request, const CallOptions& options) const {
  return Unary(channel_, &Stub::UploadModules, request, options);
}

absl::StatusOr<v1::Comparison> Client::Compare(const v1::CompareRequest& request,
                                               const CallOptions& options) const {
  return Unary(channel_, &Stub::Compare, request, options);
}

absl::StatusOr<v1::ListProjectsResponse> Client::ListProjects(
    const v1::ListProjectsRequest& request, const CallOptions& options) const {
  return Unary(channel_, &Stub::ListProjects, request, options);
}

absl::StatusOr<v1::ListRunsResponse> Client::ListRuns(const v1::ListRunsRequest& request,
                                                      const CallOptions& options) const {
  return Unary(channel_, &Stub::ListRuns, request, options);
}

absl::StatusOr<v1::RunDetails> Client::GetRun(const v1::GetRunRequest& request,
                                              const CallOptions& options) const {
  return Unary(channel_, &Stub::GetRun, request, options);
}

absl::StatusOr<v1::StoredFunction> Client::GetFunction(const v1::GetFunctionRequest& request,
                                                       const CallOptions& options) const {
  return Unary(channel_, &Stub::GetFunction, request, options);
}

absl::StatusOr<v1::QueryResponse> Client::Query(const v1::QueryRequest& request,
                                                const CallOptions& options) const {
  return Unary(channel_, &Stub::Query, request, options);
}

absl::StatusOr<v1::History> Client::GetHistory(const v1::HistoryRequest& request,
                                               const CallOptions& options) const {
  return Unary(channel_, &Stub::GetHistory, request, options);
}

absl::StatusOr<v1::ListRegressionsResponse> Client::ListRegressions(
    const v1::ListRegressionsRequest& request, const CallOptions& options) const {
  return Unary(channel_, &Stub::ListRegressions, request, options);
}

absl::StatusOr<v1::Regression> Client::AcceptRegression(const v1::AcceptRegressionRequest& request,
                                                        const CallOptions& options) const {
  return Unary(channel_, &Stub::AcceptRegression, request, options);
}

absl::StatusOr<v1::DeleteRunsResponse> Client::DeleteRuns(const v1::DeleteRunsRequest& request,
                                                          const CallOptions& options) const {
  return Unary(channel_, &Stub::DeleteRuns, request, options);
}

absl::StatusOr<v1::ListToolchainsResponse> Client::ListToolchains(
    const v1::ListToolchainsRequest& request, const CallOptions& options) const {
  return Unary(channel_, &Stub::ListToolchains, request, options);
}

}  // namespace lanewise
