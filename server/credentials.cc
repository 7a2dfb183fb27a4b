#include "server/credentials.h"

#include <span>

#include "grpc/grpc.h"
#include "grpc/grpc_security.h"
#include "proto/channel.h"
#include "proto/status.h"

namespace lanewise {
namespace {

std::string_view View(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

struct Doorkeeper {
  absl::Status Check(std::span<const grpc_metadata> headers) const {
    std::string_view authorization;
    for (const grpc_metadata& header : headers) {
      if (View(header.key) == "authorization") authorization = View(header.value);
      if (View(header.key) == ":path" && View(header.value).starts_with("/grpc.health.v1.Health/"))
        return absl::OkStatus();
    }
    absl::Status status = access.Identify(authorization).status();
    if (!status.ok()) telemetry.RecordRefusal(status);
    return status;
  }

  const Access& access;
  Telemetry& telemetry;
};

// gRPC's C++ classes take a metadata processor only with TLS. Its C API takes one without, too.
class Credentials : public grpc::ServerCredentials {
 public:
  Credentials(std::string certificate, std::string key, const Doorkeeper& doorkeeper)
      : certificate_(std::move(certificate)), key_(std::move(key)), doorkeeper_(doorkeeper) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_ssl_pem_key_cert_pair pair = {key_.c_str(), certificate_.c_str()};
    grpc_server_credentials* credentials =
        key_.empty() ? grpc_insecure_server_credentials_create()
                     : grpc_ssl_server_credentials_create(nullptr, &pair, 1, 0, nullptr);
    grpc_server_credentials_set_auth_metadata_processor(
        credentials,
        {.process =
             [](void* state, grpc_auth_context*, const grpc_metadata* headers, size_t count,
                grpc_process_auth_metadata_done_cb done, void* call) {
               const absl::Status status = static_cast<Doorkeeper*>(state)->Check({headers, count});
               done(call, nullptr, 0, nullptr, 0, static_cast<grpc_status_code>(status.code()),
                    std::string(status.message()).c_str());
             },
         .destroy = [](void* state) { delete static_cast<Doorkeeper*>(state); },
         .state = new Doorkeeper(doorkeeper_)});
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  const std::string certificate_;
  const std::string key_;
  const Doorkeeper doorkeeper_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const ServerOptions& options, const Access& access, Telemetry& telemetry) {
  std::string certificate;
  std::string key;
  if (!options.tls_certificate.empty()) {
    ASSIGN_OR_RETURN(certificate, ReadPem(options.tls_certificate, "CERTIFICATE"));
    ASSIGN_OR_RETURN(key, ReadPem(options.tls_key, "PRIVATE KEY"));
  }
  return std::make_shared<Credentials>(std::move(certificate), std::move(key),
                                       Doorkeeper{access, telemetry});
}

}  // namespace lanewise
