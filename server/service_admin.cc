// The calls about the service itself.

#include "proto/version.h"
#include "server/service.h"
#include "storage/tokens.h"

namespace lanewise {

grpc::Status Service::ListToolchains(Context* context, const v1::ListToolchainsRequest*,
                                     v1::ListToolchainsResponse* response) {
  return Serve(context, v1::ROLE_READER, response,
               [&](const Caller&) { return fleet_.ListToolchains(); });
}

grpc::Status Service::CreateToken(Context* context, const v1::Token* request, v1::Token* response) {
  return Serve(context, v1::ROLE_ADMIN, response,
               [&](const Caller& caller) { return access_.CreateToken(caller, *request); });
}

grpc::Status Service::ListTokens(Context* context, const v1::ListTokensRequest*,
                                 v1::ListTokensResponse* response) {
  return Serve(context, v1::ROLE_ADMIN, response, [&](const Caller& caller) {
    return database_.Read(
        [&](storage::Connection& db) { return storage::ListTokens(db, caller.scope); });
  });
}

grpc::Status Service::RevokeToken(Context* context, const v1::RevokeTokenRequest* request,
                                  v1::Token* response) {
  return Serve(context, v1::ROLE_ADMIN, response, [&](const Caller& caller) {
    return database_.WriteDurably([&](storage::Connection& db) {
      return storage::RevokeToken(db, caller.scope, request->id());
    });
  });
}

grpc::Status Service::GetStatus(Context* context, const v1::GetStatusRequest*,
                                v1::Status* response) {
  return Serve(context, v1::ROLE_READER, response, [&](const Caller&) { return Describe(); });
}

grpc::Status Service::GetMetrics(Context* context, const v1::GetMetricsRequest*,
                                 v1::GetMetricsResponse* response) {
  return Serve(context, v1::ROLE_READER, response,
               [&](const Caller& caller) -> absl::StatusOr<v1::GetMetricsResponse> {
                 if (!caller.scope.empty())
                   return absl::PermissionDeniedError("the metrics need a token for all projects");
                 if (telemetry_ == nullptr)
                   return absl::FailedPreconditionError("only `lanewise serve` keeps metrics");
                 std::error_code ignored;
                 v1::GetMetricsResponse metrics;
                 metrics.set_text(telemetry_->Text(
                     Describe(), std::filesystem::file_size(options_.database, ignored)));
                 return metrics;
               });
}

v1::Status Service::Describe() {
  v1::Status status;
  status.set_version(kVersion);
  status.set_queue(options_.nats ? "NATS" : "local");
  if (options_.engines > 0) {
    v1::Status::Worker& local = *status.add_workers();
    local.set_name("local");
    local.set_engines(options_.engines);
    local.set_started_at(absl::ToUnixSeconds(started_));
    for (const auto& [name, fingerprint] : UsableFingerprints(fleet_.local()))
      local.add_toolchains(name);
  }
  scheduler_.Describe(status);
  fleet_.Describe(status);
  return status;
}

}  // namespace lanewise
