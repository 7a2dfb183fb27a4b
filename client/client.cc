#include "client/client.h"

#include "client/call.h"
#include "client/upload.h"
#include "grpcpp/create_channel.h"
#include "proto/address.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using Stub = v1::Lanewise::Stub;

absl::StatusOr<v1::Run> ReadEvents(grpc::ClientReader<v1::RunEvent>& events,
                                   const ModuleCallback& on_module, bool& started) {
  v1::Run run;
  for (v1::RunEvent event; events.Read(&event);) {
    started = true;
    if (event.has_run()) {
      run = event.run();
    } else {
      on_module(event.finished().index(), std::move(*event.mutable_finished()->mutable_module()));
    }
  }
  RETURN_IF_ERROR(FromGrpc(events.Finish()));
  return run;
}

// Uploads, then calls `use(Uploaded&, bool& started)`. The scratch project may drop a module
// between the two, in which case both are done again.
template <typename Use>
auto WithUploaded(const std::shared_ptr<grpc::Channel>& channel, std::span<const Input> inputs,
                  const CallOptions& options, Use use)
    -> std::invoke_result_t<Use, Uploaded&, bool&> {
  for (bool last_try = false;; last_try = true) {
    ASSIGN_OR_RETURN(Uploaded uploaded, Upload(channel, inputs, options));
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
    Call call(options);
    auto pass_on = [&](size_t index, v1::ModuleResult result) {
      on_module(uploaded.indexes.at(index), std::move(result));
    };
    ASSIGN_OR_RETURN(v1::Run run, ReadEvents(*Stub(channel_).Analyze(call.context(), request),
                                             pass_on, started));
    if (run.state() != v1::Run::STATE_DONE) return absl::AbortedError("the run was cancelled");
    for (const auto& [index, error] : uploaded.unreadable) {
      v1::ModuleResult result;
      result.set_name(ValidText(inputs[index].name));
      *result.mutable_error() = error;
      on_module(index, std::move(result));
    }
    return run;
  };
  return WithUploaded(channel_, inputs, options, analyze);
}

absl::StatusOr<v1::Run> Client::Submit(std::span<const Input> inputs,
                                       const CallOptions& options) const {
  return WithUploaded(
      channel_, inputs, options, [&](Uploaded& uploaded, bool&) -> absl::StatusOr<v1::Run> {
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
  Call call(options);
  bool started = false;
  return ReadEvents(*Stub(channel_).WatchRun(call.context(), request), on_module, started);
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
  return WithUploaded(channel_, {&input, 1}, options, compile);
}

}  // namespace lanewise
