// The calls that make and watch runs.

#include "absl/strings/str_cat.h"
#include "proto/digest.h"
#include "proto/status.h"
#include "server/links.h"
#include "server/requests.h"
#include "server/service.h"
#include "storage/eviction.h"

namespace lanewise {
namespace {

using storage::Connection;

// How often a waiting call looks for its cancellation, and for another process's progress.
constexpr absl::Duration kPollTime = absl::Milliseconds(50);

// Whether another batch can belong to the same run. Without a commit, the same modules may be a
// later state of the project.
bool CanBeJoined(const v1::Batch& batch) {
  return !batch.project().empty() &&
         (!batch.origin().commit().empty() || batch.origin().shards() > 1);
}

// A whole run is the same one only if all that it holds is, and its rules, by which regressions are
// recorded. Shards differ, so they go by pipeline.
std::string RunKey(const v1::Batch& batch, const std::string& fingerprints) {
  const v1::Origin& origin = batch.origin();
  std::string key = absl::StrCat(origin.commit(), " ", origin.shards(), " ", origin.branch(), "\n");
  if (origin.shards() > 1) return Sha256(key + origin.pipeline());
  for (const v1::Module& module : batch.modules()) key += Sha256(module.SerializeAsString());
  for (const v1::Policy::Rule& rule : origin.policy().rules())
    key += Sha256(rule.SerializeAsString());
  return Sha256(key + fingerprints);
}

}  // namespace

grpc::Status Service::FindMissingModules(Context* context,
                                         const v1::FindMissingModulesRequest* request,
                                         v1::FindMissingModulesResponse* response) {
  return Serve(context, v1::ROLE_SUBMITTER, response,
               [&](const Caller& caller) -> absl::StatusOr<v1::FindMissingModulesResponse> {
                 ASSIGN_OR_RETURN(const std::string name, caller.Project(request->project()));
                 return database_.Read([&](Connection& db) {
                   const std::optional<storage::ProjectId> project = storage::FindProject(db, name);
                   v1::FindMissingModulesResponse missing;
                   for (const std::string& digest : request->digests()) {
                     if (!project || !storage::FindSource(db, *project, digest))
                       missing.add_digests(digest);
                   }
                   return missing;
                 });
               });
}

grpc::Status Service::UploadModules(Context* context, const v1::UploadModulesRequest* request,
                                    v1::UploadModulesResponse* response) {
  return Serve(context, v1::ROLE_SUBMITTER, response,
               [&](const Caller& caller) -> absl::StatusOr<v1::UploadModulesResponse> {
                 ASSIGN_OR_RETURN(const std::string project, caller.Project(request->project()));
                 const std::vector<std::string_view> contents(request->contents().begin(),
                                                              request->contents().end());
                 ASSIGN_OR_RETURN(const std::vector<std::string> digests, Store(project, contents));
                 v1::UploadModulesResponse stored;
                 stored.mutable_digests()->Add(digests.begin(), digests.end());
                 return stored;
               });
}

grpc::Status Service::Analyze(Context* context, const v1::AnalyzeRequest* request, Events* events) {
  const absl::StatusOr<Caller> caller = access_.Admit(*context, v1::ROLE_SUBMITTER);
  if (!caller.ok()) return ToGrpc(caller.status());
  return ToGrpc(RunToEnd(*context, *caller, *request,
                         [&](const v1::RunEvent& event) { return events->Write(event); }));
}

grpc::Status Service::Submit(Context* context, const v1::Batch* request, v1::Run* response) {
  return Serve(
      context, v1::ROLE_SUBMITTER, response, [&](const Caller& caller) -> absl::StatusOr<v1::Run> {
        ASSIGN_OR_RETURN(const storage::RunId run, StartRun(caller, *request, /*durable=*/true));
        return ReadRun(caller, run);
      });
}

grpc::Status Service::WatchRun(Context* context, const v1::WatchRunRequest* request,
                               Events* events) {
  const absl::StatusOr<Caller> caller = access_.Admit(*context, v1::ROLE_READER);
  if (!caller.ok()) return ToGrpc(caller.status());
  const absl::StatusOr<Seat> seat = TakeSeat();
  if (!seat.ok()) return ToGrpc(seat.status());
  return ToGrpc(Stream(*context, *caller, *request,
                       [&](const v1::RunEvent& event) { return events->Write(event); }));
}

grpc::Status Service::CancelRun(Context* context, const v1::CancelRunRequest* request,
                                v1::Run* response) {
  return Serve(context, v1::ROLE_SUBMITTER, response,
               [&](const Caller& caller) -> absl::StatusOr<v1::Run> {
                 RETURN_IF_ERROR(ReadRun(caller, request->id()).status());
                 RETURN_IF_ERROR(scheduler_.Cancel(request->id()));
                 return ReadRun(caller, request->id());
               });
}

grpc::Status Service::Compile(Context* context, const v1::CompileRequest* request,
                              v1::CompileResponse* response) {
  return Serve(context, v1::ROLE_SUBMITTER, response,
               [&](const Caller& caller) -> absl::StatusOr<v1::CompileResponse> {
                 ASSIGN_OR_RETURN(const Seat seat, TakeSeat());
                 v1::Batch batch;
                 batch.set_project(request->project());
                 *batch.add_modules() = request->module();
                 *batch.mutable_limits() = request->limits();
                 std::optional<std::string> unused_key;
                 ASSIGN_OR_RETURN(batch, Prepare(caller, batch, unused_key));
                 if (!v1::FileType_IsValid(request->file_type())) {
                   return absl::InvalidArgumentError("this server has no such file type");
                 }
                 v1::CompileRequest prepared;
                 prepared.set_project(batch.project());
                 prepared.set_file_type(request->file_type());
                 *prepared.mutable_module() = batch.modules(0);
                 *prepared.mutable_limits() = batch.limits();
                 absl::StatusOr<v1::CompileResponse> compiled =
                     scheduler_.Emit(prepared, [&] { return context->IsCancelled(); });
                 TrimScratch(caller).IgnoreError();
                 return compiled;
               });
}

absl::StatusOr<std::vector<std::string>> Service::Store(
    const std::string& project, std::span<const std::string_view> contents) {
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

absl::StatusOr<v1::Batch> Service::Prepare(const Caller& caller, const v1::Batch& batch,
                                           std::optional<std::string>& key) {
  v1::Batch prepared;
  ASSIGN_OR_RETURN(*prepared.mutable_project(), caller.Project(batch.project()));
  ASSIGN_OR_RETURN(*prepared.mutable_limits(), NormalizeLimits(batch.limits(), options_.limits));
  RETURN_IF_ERROR(CheckOrigin(batch.origin()));
  std::vector<std::string_view> contents;
  std::map<std::string, std::string> toolchain_names;
  std::string fingerprints;
  for (const v1::Module& module : batch.modules()) {
    v1::Module& normal = *prepared.add_modules();
    ASSIGN_OR_RETURN(normal, NormalizeModule(module));
    std::string& toolchain = toolchain_names[module.options().toolchain()];
    if (toolchain.empty()) {
      const absl::StatusOr<Toolchain> found = fleet_.Resolve(module.options().toolchain());
      // NOT_FOUND would tell the client to upload its modules again.
      if (absl::IsNotFound(found.status()))
        return absl::InvalidArgumentError(found.status().message());
      RETURN_IF_ERROR(found.status());
      toolchain = found->name;
      fingerprints += found->fingerprint;
    }
    normal.mutable_options()->set_toolchain(toolchain);
    if (module.has_content()) contents.push_back(module.content());
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> digests, Store(prepared.project(), contents));
  auto digest = digests.begin();
  for (v1::Module& module : *prepared.mutable_modules()) {
    if (module.digest().empty()) module.set_digest(*digest++);
  }
  if (!batch.project().empty()) *prepared.mutable_origin() = batch.origin();
  if (CanBeJoined(batch)) key = RunKey(prepared, fingerprints);
  return prepared;
}

absl::StatusOr<storage::RunId> Service::StartRun(const Caller& caller, const v1::Batch& batch,
                                                 bool durable) {
  std::optional<std::string> key;
  ASSIGN_OR_RETURN(const v1::Batch prepared, Prepare(caller, batch, key));
  ASSIGN_OR_RETURN(const storage::RunId run, scheduler_.Start(prepared, key, durable));
  // The new run holds on to what it uses. It has been accepted, whatever becomes of the old ones.
  if (batch.project().empty()) TrimScratch(caller).IgnoreError();
  return run;
}

absl::StatusOr<v1::Run> Service::ReadRun(const Caller& caller, storage::RunId run) {
  ASSIGN_OR_RETURN(v1::Run found,
                   database_.Read([&](Connection& db) { return storage::GetRun(db, run); }));
  if (!caller.CanSee(found.project()))
    return absl::NotFoundError(absl::StrCat("there is no run ", run));
  Present(found);
  return found;
}

void Service::Present(v1::Run& run) const {
  if (storage::IsScratch(run.project())) run.clear_project();
  if (run.state() == v1::Run::STATE_RUNNING) run.set_waiting_for(scheduler_.WaitingFor(run.id()));
  run.set_url(RunLink(options_.dashboard_url, run));
}

absl::Status Service::RunToEnd(Context& context, const Caller& caller,
                               const v1::AnalyzeRequest& request,
                               const std::function<bool(const v1::RunEvent&)>& send) {
  if (request.batch().origin().shards() > 1) {
    return absl::InvalidArgumentError(
        "a shard is sent with Submit, since its run outlives the call");
  }
  ASSIGN_OR_RETURN(const Seat seat, TakeSeat());
  ASSIGN_OR_RETURN(const storage::RunId run, StartRun(caller, request.batch(), /*durable=*/false));
  v1::WatchRunRequest watch;
  watch.set_id(run);
  watch.set_view(request.view());
  absl::Status status = Stream(context, caller, watch, send);
  const bool goes_on = absl::IsUnavailable(status) ? options_.resume : CanBeJoined(request.batch());
  if (!status.ok() && !goes_on) scheduler_.Cancel(run).IgnoreError();
  return status;
}

// Results are read back from the database, so a slow client costs no memory and holds up no one.
absl::Status Service::Stream(Context& context, const Caller& caller,
                             const v1::WatchRunRequest& request,
                             const std::function<bool(const v1::RunEvent&)>& send) {
  absl::Status gone = absl::CancelledError("the call was cancelled");
  const storage::RunId run = request.id();
  v1::RunEvent status;
  ASSIGN_OR_RETURN(*status.mutable_run(), ReadRun(caller, run));
  if (!send(status)) return gone;
  int64_t sent = 0;
  for (bool pending = true; pending;) {
    const uint64_t seen = scheduler_.progress();
    ASSIGN_OR_RETURN(const auto finished, database_.Read([&](Connection& db) {
      pending = storage::GetRun(db, run).state() == v1::Run::STATE_RUNNING &&
                (request.shard() == 0 || storage::HasPendingModules(db, run, request.shard()));
      return storage::FinishedModules(db, run, request.shard(), sent);
    }));
    for (const storage::FinishedModule& module : finished) {
      v1::RunEvent event;
      event.mutable_finished()->set_shard(module.shard);
      event.mutable_finished()->set_index(module.index);
      v1::ModuleResult& result = *event.mutable_finished()->mutable_module();
      ASSIGN_OR_RETURN(result, database_.Read([&](Connection& db) {
        return storage::ModuleReader(db, module.result).LoadAll(request.view());
      }));
      result.set_name(module.name);
      if (!send(event)) return gone;
      sent = module.order;
    }
    if (pending) RETURN_IF_ERROR(scheduler_.WaitForProgress(run, seen, kPollTime));
    if (pending && context.IsCancelled()) return gone;
    if (pending && scheduler_.WaitingFor(run) != status.run().waiting_for()) {
      ASSIGN_OR_RETURN(*status.mutable_run(), ReadRun(caller, run));
      if (!send(status)) return gone;
    }
  }
  ASSIGN_OR_RETURN(*status.mutable_run(), ReadRun(caller, run));
  return send(status) ? absl::OkStatus() : gone;
}

absl::StatusOr<Service::Seat> Service::TakeSeat() {
  Seat seat(nullptr, [this](void*) { --waiting_calls_; });
  if (++waiting_calls_ <= options_.max_waiting_calls) return seat;
  return absl::ResourceExhaustedError(
      absl::StrCat(options_.max_waiting_calls, " calls are waiting for results already"));
}

absl::Status Service::TrimScratch(const Caller& caller) {
  return database_.Write([&](Connection& db) {
    if (auto scratch = storage::FindProject(db, storage::ScratchProject(caller.scope))) {
      storage::EvictOldRuns(db, *scratch, options_.max_scratch_bytes, options_.scratch_grace);
    }
  });
}

}  // namespace lanewise
