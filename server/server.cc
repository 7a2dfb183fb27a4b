#include "server/server.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/synchronization/notification.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/server_interceptor.h"
#include "proto/digest.h"
#include "proto/status.h"
#include "server/credentials.h"
#include "server/http/listener.h"
#include "server/http/site.h"
#include "server/service.h"
#include "server/tracking/tracker_thread.h"
#include "server/worker_service.h"
#include "storage/maintenance.h"
#include "storage/tokens.h"
#include "worker/pool/toolchain.h"
#include "worker/queue/local_queue.h"

namespace lanewise {
namespace {

// Each call has a thread. These are kept for the calls that do not wait, such as those of workers.
constexpr int kSpareThreads = 512;
constexpr int kMaxRequestBytes = kMaxModuleBytes + (4 << 20);
constexpr std::chrono::seconds kTimeToFinishCalls(2);
constexpr absl::Duration kTendingTime = absl::Milliseconds(500);

absl::Status CheckExposure(const ServerOptions& options, storage::Database& database) {
  if (options.tls_certificate.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key go together");
  }
  const bool exposed =
      std::ranges::any_of(std::array{options.listen, options.http},
                          [](const auto& address) { return address && !address->IsLoopback(); });
  if (!exposed && !options.behind_tls_proxy) return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool has_tokens, database.Read(storage::HasTokens));
  if (!has_tokens) {
    return absl::InvalidArgumentError(
        absl::StrFormat("a server that others can reach needs tokens: run `lanewise token create "
                        "NAME --role admin --db %s`",
                        options.database.string()));
  }
  if (!options.tls_certificate.empty() || options.behind_tls_proxy) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a server that listens beyond loopback needs TLS: pass --tls-cert and --tls-key, or "
      "--behind-tls-proxy");
}

// Two servers would both resume the runs, and take each other's tickets for unknown tasks.
absl::Status LockForServing(const std::filesystem::path& database, FileDescriptor& lock) {
  lock = FileDescriptor(open(database.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "another server is serving %s: stop it, or choose another --db", database.string()));
}

// Results and revocations would go to different files.
absl::Status CheckNotMoved(const std::filesystem::path& database, const FileDescriptor& lock) {
  struct stat opened{};
  struct stat named{};
  if (fstat(lock.get(), &opened) != 0) return absl::OkStatus();
  const bool is_there = stat(database.c_str(), &named) == 0;
  if (is_there ? named.st_ino == opened.st_ino : errno != ENOENT) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "the database %s was moved or replaced while the server had it open", database.string()));
}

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
  Parts(ServerOptions server_options, std::unique_ptr<storage::Database> opened,
        std::unique_ptr<TaskQueue> task_queue, const std::string& queue_name)
      : options(std::move(server_options)),
        database(std::move(opened)),
        queue(std::move(task_queue)),
        telemetry(options.listen ? std::make_unique<Telemetry>() : nullptr),
        access(*database, /*enforced=*/options.listen.has_value()),
        tracker(*database),
        toolchains(options.toolchains),
        fleet(toolchains, options.engines),
        scheduler(*database, *queue, fleet, options.max_queued_modules,
                  [this](const std::string& project) { tracker.RunEnded(project); }),
        workers(
            options.engines, toolchains, [this] { return OwnFingerprints(); }, *queue, scheduler),
        service(options, *database, access, fleet, telemetry.get(), scheduler),
        worker_service(access, fleet, scheduler, queue_name) {}

  // Without a broker, all tasks are for the local engines.
  std::vector<std::string> OwnFingerprints() const {
    std::vector<std::string> fingerprints;
    if (!options.nats) return fingerprints;
    for (const auto& [name, fingerprint] : UsableFingerprints(toolchains))
      fingerprints.push_back(fingerprint);
    return fingerprints;
  }

  ServerOptions options;
  FileDescriptor lock;  // Closing it drops SQLite's own locks on the file, so it outlives those.
  std::unique_ptr<storage::Database> database;
  std::unique_ptr<TaskQueue> queue;
  std::unique_ptr<Telemetry> telemetry;
  Access access;
  TrackerThread tracker;
  Toolchains toolchains;
  Fleet fleet;
  Scheduler scheduler;
  WorkerPool workers;
  Service service;
  WorkerService worker_service;
  std::unique_ptr<grpc::Server> grpc;
  absl::Notification stopping;
  std::jthread tending;
  std::unique_ptr<http::Listener> http;
};

v1::Limits DefaultLimits() {
  v1::Limits limits;
  limits.set_max_task_seconds(300);
  limits.set_max_task_mib(4096);
  return limits;
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options) {
  FileDescriptor lock;
  ASSIGN_OR_RETURN(auto database, storage::Database::Open(options.database));
  if (options.listen) {
    RETURN_IF_ERROR(CheckExposure(options, *database));
    RETURN_IF_ERROR(LockForServing(options.database, lock));
  }
  std::unique_ptr<TaskQueue> queue = std::make_unique<LocalQueue>();
  std::string queue_name;
  if (options.nats) {
    ASSIGN_OR_RETURN(queue_name, database->Read(storage::InstanceId));
    ASSIGN_OR_RETURN(queue, OpenNatsQueue(*options.nats, queue_name, QueueRole::kOwner));
  }
  auto parts = std::make_unique<Parts>(std::move(options), std::move(database), std::move(queue),
                                       queue_name);
  parts->lock = std::move(lock);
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
  builder.SetResourceQuota(
      grpc::ResourceQuota().SetMaxThreads(parts->options.max_waiting_calls + kSpareThreads));
  // Otherwise a second server would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (listen) {
    ASSIGN_OR_RETURN(const auto credentials,
                     MakeCredentials(parts->options, parts->access, *parts->telemetry));
    builder.AddListeningPort(listen->ToString(), credentials, &port);
    builder.RegisterService(&parts->worker_service);
    // Clients ping while they wait for a long task.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
    std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>>
        interceptors;
    interceptors.push_back(parts->telemetry->MakeInterceptor());
    builder.experimental().SetInterceptorCreators(std::move(interceptors));
  }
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
    parts->tending = std::jthread([&running = *parts] {
      const ServerOptions& given = running.options;
      while (!running.stopping.WaitForNotificationWithTimeout(kTendingTime)) {
        const absl::Status in_place = CheckNotMoved(given.database, running.lock);
        if (!in_place.ok() && given.on_failure) return given.on_failure(in_place);
        running.scheduler.Tend();
      }
    });
  }
  std::unique_ptr<Server> server(new Server(std::move(parts)));
  if (origins) {
    server->parts_->http->Start(http::Site{
        .origins = *std::move(origins),
        .gateway =
            http::Gateway(server->InProcessChannel(),
                          [&access = server->parts_->access](std::string_view authorization) {
                            return access.Identify(authorization).status();
                          }),
        .check_health = [&stopping = server->parts_->stopping] {
          return stopping.HasBeenNotified() ? absl::UnavailableError("stopping") : absl::OkStatus();
        }});
  }
  return server;
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->stopping.Notify();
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
