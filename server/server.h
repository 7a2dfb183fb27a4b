// The whole service: database, scheduler, engines and gRPC. `lanewise serve` and the embedded
// commands differ only in their options.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lanewise/v1/options.pb.h"
#include "proto/address.h"
#include "worker/queue/nats_queue.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace lanewise {

v1::Limits DefaultLimits();

struct ServerOptions {
  std::filesystem::path database;
  // The directory of the toolchains that the user has added.
  std::filesystem::path toolchains;
  // With none, the service is reached only through `InProcessChannel`. Port 0 picks a free one.
  std::optional<Address> listen;
  // Where the dashboard and the HTTP gateway are served, if anywhere.
  std::optional<Address> http;
  // The dashboard's address for people, with no slash at the end. If it is empty, Start() derives
  // it from `http`.
  std::string dashboard_url;
  // PEM files: both or neither.
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  // A proxy in front of it provides TLS, so it may listen beyond loopback without.
  bool behind_tls_proxy = false;
  // With none, tasks are queued in this process and only its own engines take them.
  std::optional<NatsOptions> nats;
  // Whether to finish the runs that the database has as unfinished, and to leave its own so when
  // it stops. Otherwise stopping cancels them.
  bool resume = false;
  // Hears, on another thread, that a listening server must be stopped.
  std::function<void(const absl::Status&)> on_failure;
  int engines = 1;
  v1::Limits limits = DefaultLimits();
  size_t max_queued_modules = 100'000;
  int max_waiting_calls = 1024;  // Those that wait for engines: Analyze, WatchRun and Compile.
  int64_t max_scratch_bytes = int64_t{1} << 30;
  absl::Duration scratch_grace = absl::Minutes(5);  // Younger runs stay, whatever the size.
};

class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(ServerOptions options);
  // Ends the calls in progress with UNAVAILABLE, and stops the engines.
  ~Server();

  std::shared_ptr<grpc::Channel> InProcessChannel();
  // Where it listens, with the actual port.
  const std::optional<Address>& address() const;
  // The options, with the actual `http` and `dashboard_url`.
  const ServerOptions& options() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace lanewise
