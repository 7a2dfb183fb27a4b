#include "server/server.h"

#include <atomic>

#include "absl/strings/str_format.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "proto/digest.h"
#include "proto/status.h"
#include "server/http/listener.h"
#include "server/http/site.h"
#include "server/service.h"
#include "server/tracking/tracker_thread.h"
#include "worker/pool/toolchain.h"
#include "worker/queue/local_queue.h"

namespace lanewise {
namespace {

constexpr int kMaxCalls = 1024;  // Each has a thread. More fail with RESOURCE_EXHAUSTED.
constexpr int kMaxRequestBytes = kMaxModuleBytes + (4 << 20);
constexpr std::chrono::seconds kTimeToFinishCalls(2);

// Takes the HTTP port, and settles the dashboard's URL.
absl::StatusOr<std::pair<std::unique_ptr<http::Listener>, http::OriginPolicy>> OpenHttp(
    ServerOptions& options) {
  http::TlsContext tls;
  if (!options.tls_certificate.empty()) {
    ASSIGN_OR_RETURN(tls, http::LoadTls(options.tls_certificate, options.tls_key));
  }
  ASSIGN_OR_RETURN(auto listener, http::Listener::Open(*options.http, tls));
  options.http = listener->address();
  ASSIGN_OR_RETURN(auto origins, http::OriginPolicy::Create(*options.http, tls != nullptr,
                                                            options.dashboard_url));
  options.dashboard_url = origins.url();
  return std::pair(std::move(listener), std::move(origins));
}

}  // namespace

// In the order in which they depend on each other.
struct Server::Parts {
  Parts(ServerOptions server_options, std::unique_ptr<storage::Database> opened)
      : options(std::move(server_options)),
        database(std::move(opened)),
        access(*database, /*enforced=*/options.listen.has_value()),
        tracker(*database),
        toolchains(options.toolchains),
        scheduler(*database, queue, toolchains, options.engines, options.max_queued_modules,
                  [this](const std::string& project) { tracker.RunEnded(project); }),
        workers(options.engines, toolchains, queue, scheduler),
        service(options, *database, access, toolchains, scheduler) {}

  ServerOptions options;
  std::unique_ptr<storage::Database> database;
  Access access;
  TrackerThread tracker;
  Toolchains toolchains;
  LocalQueue queue;
  Scheduler scheduler;
  WorkerPool workers;
  Service service;
  std::unique_ptr<grpc::Server> grpc;
  std::atomic<bool> is_stopping = false;
  std::unique_ptr<http::Listener> http;
};

v1::Limits DefaultLimits() {
  v1::Limits limits;
  limits.set_max_task_seconds(300);
  limits.set_max_task_mib(4096);
  return limits;
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options) {
  ASSIGN_OR_RETURN(auto database, storage::Database::Open(options.database));
  auto parts = std::make_unique<Parts>(std::move(options), std::move(database));
  std::optional<Address>& listen = parts->options.listen;
  std::optional<http::OriginPolicy> origins;
  if (parts->options.http) {
    ASSIGN_OR_RETURN(std::tie(parts->http, origins), OpenHttp(parts->options));
  }

  if (listen) {
    grpc::EnableDefaultHealthCheckService(true);
    // Reflection can describe that service only if its messages are in the program.
    grpc::health::v1::HealthCheckRequest::descriptor();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  }
  grpc::ServerBuilder builder;
  builder.RegisterService(&parts->service);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCalls));
  // Otherwise a second server would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (listen)
    builder.AddListeningPort(listen->ToString(), grpc::InsecureServerCredentials(), &port);
  // Before any call, so that a new run is not taken for an old one.
  if (parts->options.resume) RETURN_IF_ERROR(parts->scheduler.Resume());
  parts->grpc = builder.BuildAndStart();
  if (parts->grpc == nullptr) {
    return absl::UnavailableError(
        absl::StrFormat("cannot listen on %s: the port is in use, or the host is not this machine",
                        listen ? listen->ToString() : "any address"));
  }
  if (listen) {
    listen->port = port;
    parts->grpc->GetHealthCheckService()->SetServingStatus(v1::Lanewise::service_full_name(), true);
  }
  std::unique_ptr<Server> server(new Server(std::move(parts)));
  if (origins) {
    server->parts_->http->Start(
        http::Site{.origins = *std::move(origins),
                   .gateway = http::Gateway(server->InProcessChannel()),
                   .check_health = [&is_stopping = server->parts_->is_stopping] {
                     return is_stopping ? absl::UnavailableError("stopping") : absl::OkStatus();
                   }});
  }
  return server;
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->is_stopping = true;
  if (auto* health = parts_->grpc->GetHealthCheckService()) health->Shutdown();
  parts_->scheduler.Stop();
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + kTimeToFinishCalls);
  parts_->http.reset();
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->grpc->InProcessChannel(arguments);
}

const std::optional<Address>& Server::address() const { return parts_->options.listen; }

const ServerOptions& Server::options() const { return parts_->options; }

}  // namespace lanewise
