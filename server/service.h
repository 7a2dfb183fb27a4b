// The gRPC service; service.proto says what each call does.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lanewise/v1/service.grpc.pb.h"
#include "server/scheduler.h"
#include "server/server.h"

namespace lanewise {

class Service : public v1::Lanewise::Service {
 public:
  Service(const ServerOptions& options, storage::Database& database, const Toolchains& toolchains,
          Scheduler& scheduler)
      : options_(options), database_(database), toolchains_(toolchains), scheduler_(scheduler) {}

  grpc::Status FindMissingModules(grpc::ServerContext* context,
                                  const v1::FindMissingModulesRequest* request,
                                  v1::FindMissingModulesResponse* response) override;
  grpc::Status UploadModules(grpc::ServerContext* context, const v1::UploadModulesRequest* request,
                             v1::UploadModulesResponse* response) override;
  grpc::Status Analyze(grpc::ServerContext* context, const v1::AnalyzeRequest* request,
                       grpc::ServerWriter<v1::RunEvent>* events) override;
  grpc::Status Submit(grpc::ServerContext* context, const v1::Batch* request,
                      v1::Run* response) override;
  grpc::Status WatchRun(grpc::ServerContext* context, const v1::WatchRunRequest* request,
                        grpc::ServerWriter<v1::RunEvent>* events) override;
  grpc::Status CancelRun(grpc::ServerContext* context, const v1::CancelRunRequest* request,
                         v1::Run* response) override;
  grpc::Status Compile(grpc::ServerContext* context, const v1::CompileRequest* request,
                       v1::CompileResponse* response) override;
  grpc::Status ListToolchains(grpc::ServerContext* context,
                              const v1::ListToolchainsRequest* request,
                              v1::ListToolchainsResponse* response) override;

 private:
  // Returns the digests.
  absl::StatusOr<std::vector<std::string>> Store(const std::string& project,
                                                 std::span<const std::string_view> contents);
  // Checks a batch, and stores the modules that come with their content.
  absl::StatusOr<v1::Batch> Prepare(const v1::Batch& batch);
  absl::StatusOr<storage::RunId> StartRun(const v1::Batch& batch, bool durable);
  absl::StatusOr<v1::Run> ReadRun(storage::RunId run);
  absl::Status Stream(grpc::ServerContext& context, storage::RunId run, v1::View view,
                      grpc::ServerWriter<v1::RunEvent>& events);
  absl::Status TrimScratch();

  const ServerOptions& options_;
  storage::Database& database_;
  const Toolchains& toolchains_;
  Scheduler& scheduler_;
};

}  // namespace lanewise
