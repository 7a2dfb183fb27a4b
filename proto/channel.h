// A connection to a server, for clients and workers.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace lanewise {

struct ConnectOptions {
  enum class Security : uint8_t {
    kAutomatic,  // TLS, unless the server is on loopback and there is no `ca_file`.
    kTls,
    kPlaintext,
  };

  std::string token;
  Security security = Security::kAutomatic;
  std::filesystem::path ca_file;  // PEM certificates to trust in place of the system's.
};

struct Endpoint {
  // `address` is HOST:PORT. The connection is made by the first call.
  static absl::StatusOr<Endpoint> Connect(const std::string& address,
                                          const ConnectOptions& options);

  // Adds the token to a call.
  void Authorize(grpc::ClientContext& context) const;

  // Waits a moment for a server that is away, and returns whether it is there. gRPC connects only
  // while someone waits, so a caller that sleeps between tries finds the server many seconds late.
  bool AwaitServer() const;

  std::shared_ptr<grpc::Channel> channel;
  std::string token;
  std::string address;  // Empty unless `Connect` made it.
};

// Adds the address, and the likely cause, to UNAVAILABLE.
absl::Status ExplainUnreachable(const std::string& address, const absl::Status& status);

// Reads a PEM file that has a block of that kind, such as "CERTIFICATE".
absl::StatusOr<std::string> ReadPem(const std::filesystem::path& file, const std::string& kind);

}  // namespace lanewise
