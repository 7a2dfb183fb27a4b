#include "worker/queue/nats_connection.h"

#include "absl/strings/str_cat.h"
#include "proto/channel.h"
#include "proto/status.h"

namespace lanewise {
namespace {

absl::Status SetSecurity(const NatsOptions& given, natsOptions* options) {
  if (given.url.starts_with("tls://") || !given.ca_file.empty())
    natsOptions_SetSecure(options, true);
  if (!given.ca_file.empty()) {
    RETURN_IF_ERROR(ReadPem(given.ca_file, "CERTIFICATE").status());
    RETURN_IF_ERROR(
        NatsStatus(natsOptions_LoadCATrustedCertificates(options, given.ca_file.c_str()),
                   "use " + given.ca_file.string()));
  }
  if (given.credentials.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(ReadPem(given.credentials, "NKEY SEED").status());
  return NatsStatus(
      natsOptions_SetUserCredentialsFromFiles(options, given.credentials.c_str(), nullptr),
      "use " + given.credentials.string());
}

}  // namespace

absl::Status NatsStatus(natsStatus status, const std::string& doing) {
  if (status == NATS_OK) return absl::OkStatus();
  std::string cause = natsStatus_GetText(status);
  // The library's other detailed texts may quote the URL, with its password.
  if (const char* detail = nats_GetLastError(nullptr);
      status == NATS_SSL_ERROR && detail != nullptr) {
    absl::StrAppend(&cause, " ", detail, "; check --nats-ca, and the host's name");
  }
  return absl::UnavailableError(absl::StrCat("NATS: cannot ", doing, ": ", cause));
}

absl::StatusOr<std::shared_ptr<NatsConnection>> NatsConnection::Open(const NatsOptions& given) {
  natsOptions* raw = nullptr;
  RETURN_IF_ERROR(NatsStatus(natsOptions_Create(&raw), "start"));
  const NatsOwned<natsOptions, natsOptions_Destroy> options(raw);
  RETURN_IF_ERROR(NatsStatus(natsOptions_SetURL(raw, given.url.c_str()), "use the URL"));
  natsOptions_SetSendAsap(raw, true);
  // A broker that has stalled must not hold up whoever pushes. The library then connects anew.
  natsOptions_SetWriteDeadline(raw, kNatsRequestMilliseconds);
  natsOptions_SetMaxReconnect(raw, -1);
  natsOptions_SetReconnectWait(raw, 200);
  natsOptions_SetPingInterval(raw, 5000);
  natsOptions_SetErrorHandler(
      raw, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  RETURN_IF_ERROR(SetSecurity(given, raw));

  auto connection = std::make_shared<NatsConnection>();
  natsConnection* nats = nullptr;
  // Credentials come before the last "@".
  RETURN_IF_ERROR(NatsStatus(natsConnection_Connect(&nats, raw),
                             "connect to " + given.url.substr(given.url.rfind('@') + 1)));
  connection->nats.reset(nats);
  jsOptions jetstream;
  jsOptions_Init(&jetstream);
  jetstream.Wait = kNatsRequestMilliseconds;
  jsCtx* context = nullptr;
  RETURN_IF_ERROR(
      NatsStatus(natsConnection_JetStream(&context, nats, &jetstream), "use JetStream"));
  connection->jetstream.reset(context);
  return connection;
}

NatsConnection::~NatsConnection() {
  if (nats != nullptr) natsConnection_FlushTimeout(nats.get(), kNatsRequestMilliseconds);
}

}  // namespace lanewise
