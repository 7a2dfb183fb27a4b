#include "proto/channel.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "grpcpp/create_channel.h"
#include "proto/address.h"
#include "proto/status.h"

namespace lanewise {

absl::StatusOr<Endpoint> Endpoint::Connect(const std::string& address,
                                           const ConnectOptions& options) {
  using Security = ConnectOptions::Security;
  ASSIGN_OR_RETURN(const Address parsed, Address::Parse(address));
  const std::string token(
      absl::StripAsciiWhitespace(absl::StripPrefix(options.token, "\xEF\xBB\xBF")));
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        "the token has characters that no token has: it is one word, as plain text");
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
                  token, address};
}

void Endpoint::Authorize(grpc::ClientContext& context) const {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

// A channel within the process cannot be asked.
bool Endpoint::AwaitServer() const {
  return address.empty() || channel->WaitForConnected(std::chrono::system_clock::now() +
                                                      std::chrono::milliseconds(200));
}

absl::Status ExplainUnreachable(const std::string& address, const absl::Status& status) {
  if (address.empty() || !absl::IsUnavailable(status)) return status;
  std::string message =
      absl::StrFormat("cannot reach the server at %s: %s", address, status.message());
  // gRPC tells the ways in which the two ends can disagree on TLS only by their symptoms.
  for (auto [symptom, hint] :
       {std::pair(
            "certificate verify failed",
            "pass --tls-ca with the certificate that signed the server's, unless that has expired"),
        {"is not in peer certificate", "use a name that the server's certificate has"},
        {"wrong version number", "if the server has no TLS, pass --plaintext"},
        {"ALPN", "that may be the dashboard's port"},
        {"Socket closed", "if the server has TLS, pass --tls-ca FILE or --tls"},
        {"Connection reset", "if the server has TLS, pass --tls-ca FILE or --tls"}}) {
    if (absl::StrContains(status.message(), symptom)) {
      absl::StrAppendFormat(&message, " (%s)", hint);
      break;
    }
  }
  return absl::UnavailableError(message);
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
