#include "server/service.h"

#include "proto/digest.h"
#include "proto/rpc_status.h"
#include "proto/status.h"
#include "server/requests.h"
#include "storage/eviction.h"

namespace lanewise {
namespace {

using storage::Connection;

// How often a waiting call looks for its cancellation, and for another process's progress.
constexpr absl::Duration kPollTime = absl::Milliseconds(50);

// Runs `body`, which gives a status or a response.
template <typename Response, typename Body>
grpc::Status Reply(Response* response, Body body) {
  absl::StatusOr<Response> result = body();
  if (result.ok()) *response = *std::move(result);
  return ToGrpc(result.status());
}

}  // namespace

grpc::Status Service::FindMissingModules(grpc::ServerContext*,
                                         const v1::FindMissingModulesRequest* request,
                                         v1::FindMissingModulesResponse* response) {
  return ToGrpc(database_.Read([&](Connection& db) {
    const std::optional<storage::ProjectId> project = storage::FindProject(db, request->project());
    for (const std::string& digest : request->digests()) {
      if (!project || !storage::FindSource(db, *project, digest)) response->add_digests(digest);
    }
  }));
}

grpc::Status Service::UploadModules(grpc::ServerContext*, const v1::UploadModulesRequest* request,
                                    v1::UploadModulesResponse* response) {
  const std::vector<std::string_view> contents(request->contents().begin(),
                                               request->contents().end());
  absl::StatusOr<std::vector<std::string>> digests = Store(request->project(), contents);
  if (digests.ok()) response->mutable_digests()->Add(digests->begin(), digests->end());
  return ToGrpc(digests.status());
}

grpc::Status Service::Analyze(grpc::ServerContext* context, const v1::AnalyzeRequest* request,
                              grpc::ServerWriter<v1::RunEvent>* events) {
  const absl::StatusOr<storage::RunId> run = StartRun(request->batch(), /*durable=*/false);
  if (!run.ok()) return ToGrpc(run.status());
  const absl::Status status = Stream(*context, *run, request->view(), *events);
  const bool will_resume = absl::IsUnavailable(status) && options_.resume;
  if (!status.ok() && !will_resume) scheduler_.Cancel(*run).IgnoreError();
  return ToGrpc(status);
}

grpc::Status Service::Submit(grpc::ServerContext*, const v1::Batch* request, v1::Run* response) {
  return Reply(response, [&]() -> absl::StatusOr<v1::Run> {
    ASSIGN_OR_RETURN(const storage::RunId run, StartRun(*request, /*durable=*/true));
    return ReadRun(run);
  });
}

grpc::Status Service::WatchRun(grpc::ServerContext* context, const v1::WatchRunRequest* request,
                               grpc::ServerWriter<v1::RunEvent>* events) {
  return ToGrpc(Stream(*context, request->id(), request->view(), *events));
}

grpc::Status Service::CancelRun(grpc::ServerContext*, const v1::CancelRunRequest* request,
                                v1::Run* response) {
  return Reply(response, [&]() -> absl::StatusOr<v1::Run> {
    RETURN_IF_ERROR(scheduler_.Cancel(request->id()));
    return ReadRun(request->id());
  });
}

grpc::Status Service::Compile(grpc::ServerContext* context, const v1::CompileRequest* request,
                              v1::CompileResponse* response) {
  return Reply(response, [&]() -> absl::StatusOr<v1::CompileResponse> {
    if (!v1::FileType_IsValid(request->file_type())) {
      return absl::InvalidArgumentError("this server has no such file type");
    }
    v1::Batch batch;
    batch.set_project(request->project());
    *batch.add_modules() = request->module();
    *batch.mutable_limits() = request->limits();
    ASSIGN_OR_RETURN(batch, Prepare(batch));
    v1::CompileRequest prepared;
    prepared.set_project(batch.project());
    prepared.set_file_type(request->file_type());
    *prepared.mutable_module() = batch.modules(0);
    *prepared.mutable_limits() = batch.limits();
    ASSIGN_OR_RETURN(v1::CompileResponse compiled,
                     scheduler_.Emit(prepared, [&] { return context->IsCancelled(); }));
    RETURN_IF_ERROR(TrimScratch());
    return compiled;
  });
}

grpc::Status Service::ListToolchains(grpc::ServerContext*, const v1::ListToolchainsRequest*,
                                     v1::ListToolchainsResponse* response) {
  *response = toolchains_.List();
  return grpc::Status::OK;
}

absl::StatusOr<std::vector<std::string>> Service::Store(
    const std::string& project, std::span<const std::string_view> contents) {
  RETURN_IF_ERROR(CheckProjectName(project));
  std::vector<std::string> digests;
  std::vector<storage::Blob> blobs;
  for (std::string_view content : contents) {
    RETURN_IF_ERROR(CheckModuleSize(content.size()));
    digests.push_back(ContentDigest(content));
    blobs.push_back(storage::Blob::Compress(content));
  }
  if (contents.empty()) return digests;
  RETURN_IF_ERROR(database_.Write([&](Connection& db) {
    const storage::ProjectId id = storage::FindOrCreateProject(db, project);
    for (size_t i = 0; i < contents.size(); ++i) {
      storage::PutSource(db, id, digests[i], contents[i].size(), blobs[i]);
    }
  }));
  return digests;
}

absl::StatusOr<v1::Batch> Service::Prepare(const v1::Batch& batch) {
  v1::Batch prepared;
  prepared.set_project(batch.project());
  ASSIGN_OR_RETURN(*prepared.mutable_limits(), NormalizeLimits(batch.limits(), options_.limits));
  std::vector<std::string_view> contents;
  std::map<std::string, std::string> toolchain_names;
  for (const v1::Module& module : batch.modules()) {
    v1::Module& normal = *prepared.add_modules();
    ASSIGN_OR_RETURN(normal, NormalizeModule(module));
    std::string& toolchain = toolchain_names[module.options().toolchain()];
    if (toolchain.empty()) {
      const absl::StatusOr<Toolchain> found = toolchains_.Find(module.options().toolchain());
      // NOT_FOUND would tell the client to upload its modules again.
      if (absl::IsNotFound(found.status()))
        return absl::InvalidArgumentError(found.status().message());
      RETURN_IF_ERROR(found.status());
      toolchain = found->name;
    }
    normal.mutable_options()->set_toolchain(toolchain);
    if (module.has_content()) contents.push_back(module.content());
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> digests, Store(batch.project(), contents));
  auto digest = digests.begin();
  for (v1::Module& module : *prepared.mutable_modules()) {
    if (module.digest().empty()) module.set_digest(*digest++);
  }
  return prepared;
}

absl::StatusOr<storage::RunId> Service::StartRun(const v1::Batch& batch, bool durable) {
  ASSIGN_OR_RETURN(const v1::Batch prepared, Prepare(batch));
  ASSIGN_OR_RETURN(const storage::RunId run, scheduler_.Start(prepared, durable));
  // The new run holds on to what it uses. It has been accepted, whatever becomes of the old ones.
  TrimScratch().IgnoreError();
  return run;
}

absl::StatusOr<v1::Run> Service::ReadRun(storage::RunId run) {
  return database_.Read([&](Connection& db) { return storage::GetRun(db, run); });
}

// Results are read back from the database, so a slow client costs no memory and holds up no one.
absl::Status Service::Stream(grpc::ServerContext& context, storage::RunId run, v1::View view,
                             grpc::ServerWriter<v1::RunEvent>& events) {
  const absl::Status gone = absl::CancelledError("the call was cancelled");
  v1::RunEvent status;
  ASSIGN_OR_RETURN(*status.mutable_run(), ReadRun(run));
  if (!events.Write(status)) return gone;
  for (int sent = 0;;) {
    const uint64_t seen = scheduler_.progress();
    ASSIGN_OR_RETURN(const auto finished, database_.Read([&](Connection& db) {
      *status.mutable_run() = storage::GetRun(db, run);
      return storage::FinishedModules(db, run, sent);
    }));
    for (const storage::FinishedModule& module : finished) {
      v1::RunEvent event;
      event.mutable_finished()->set_index(module.position);
      v1::ModuleResult& result = *event.mutable_finished()->mutable_module();
      ASSIGN_OR_RETURN(result, database_.Read([&](Connection& db) {
        return storage::LoadModuleResult(db, module.result, view);
      }));
      result.set_name(module.name);
      if (!events.Write(event)) return gone;
      ++sent;
    }
    if (status.run().state() != v1::Run::STATE_RUNNING) break;
    RETURN_IF_ERROR(scheduler_.WaitForProgress(run, seen, kPollTime));
    if (context.IsCancelled()) return gone;
  }
  return events.Write(status) ? absl::OkStatus() : gone;
}

absl::Status Service::TrimScratch() {
  return database_.Write([&](Connection& db) {
    if (std::optional<storage::ProjectId> scratch = storage::FindProject(db, "")) {
      storage::EvictOldRuns(db, *scratch, options_.max_scratch_bytes, options_.scratch_grace);
    }
  });
}

}  // namespace lanewise
