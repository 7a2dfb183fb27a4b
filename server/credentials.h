// The credentials of the gRPC port: TLS if there is a certificate, and a check of each call's
// token.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "grpcpp/security/server_credentials.h"
#include "server/access.h"
#include "server/server.h"
#include "server/telemetry.h"

namespace lanewise {

// A call with no valid token is refused on its headers. The services would refuse it too, but only
// after gRPC had taken in and parsed its message, which can take forty times its size.
// `access` and `telemetry` must outlive the server.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const ServerOptions& options, const Access& access, Telemetry& telemetry);

}  // namespace lanewise
