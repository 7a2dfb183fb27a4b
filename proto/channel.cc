#include "proto/channel.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "grpcpp/client_context.h"
#include "grpcpp/create_channel.h"
#include "proto/address.h"
#include "proto/status.h"

namespace lanewise {

absl::StatusOr<Endpoint> Endpoint::Connect(const std::string& address,
                                           const ConnectOptions& options) {
  using Security = ConnectOptions::Security;
  ASSIGN_OR_RETURN(const Address parsed, Address::Parse(address));
  const std::string token(absl::StripAsciiWhitespace(options.token));
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the token has characters that no token has");
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // A server that restarts is found again soon, and one that vanishes is noticed.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Modules meant for this machine must not go to the proxy that the environment names.
  if (parsed.IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);

  std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::InsecureChannelCredentials();
  if (options.security == Security::kTls || (options.security == Security::kAutomatic &&
                                             (!parsed.IsLoopback() || !options.ca_file.empty()))) {
    grpc::SslCredentialsOptions tls;
    if (!options.ca_file.empty()) {
      ASSIGN_OR_RETURN(tls.pem_root_certs, ReadPem(options.ca_file, "CERTIFICATE"));
    }
    credentials = grpc::SslCredentials(tls);
  }
  return Endpoint{grpc::CreateCustomChannel("dns:///" + parsed.ToString(), credentials, arguments),
                  token};
}

void Endpoint::Authorize(grpc::ClientContext& context) const {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

absl::StatusOr<std::string> ReadPem(const std::filesystem::path& file, const std::string& kind) {
  std::ifstream in(file);
  if (!in)
    return absl::InvalidArgumentError(
        absl::StrFormat("cannot read %s: %s", file.string(), std::strerror(errno)));
  std::ostringstream text;
  text << in.rdbuf();
  if (text.view().find(kind + "-----") == std::string_view::npos) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s has no %s in PEM format", file.string(), absl::AsciiStrToLower(kind)));
  }
  return std::move(text).str();
}

}  // namespace lanewise
