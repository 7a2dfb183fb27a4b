// A connection to a broker, with JetStream.
#pragma once

#include <nats/nats.h>

#include <memory>

#include "absl/status/statusor.h"
#include "worker/queue/nats_queue.h"

namespace lanewise {

// A request that is in flight when the broker restarts waits out all of this.
inline constexpr int kNatsRequestMilliseconds = 1000;

template <typename T, void (*Destroy)(T*)>
using NatsOwned = std::unique_ptr<T, std::integral_constant<void (*)(T*), Destroy>>;

// `doing` follows "cannot".
absl::Status NatsStatus(natsStatus status, const std::string& doing);

// It reconnects by itself, until the broker has refused its credentials twice. Then it is closed.
struct NatsConnection {
  // Fails with INVALID_ARGUMENT if trying again cannot help.
  static absl::StatusOr<std::shared_ptr<NatsConnection>> Open(const NatsOptions& given);
  ~NatsConnection();

  NatsOwned<natsConnection, natsConnection_Destroy> nats;
  NatsOwned<jsCtx, jsCtx_Destroy> jetstream;
};

}  // namespace lanewise
