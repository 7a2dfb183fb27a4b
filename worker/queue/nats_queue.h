// The queue on NATS JetStream, which does the queueing, the leases and the redelivery.
//
// A server has one work-queue stream. Its subjects are lanewise.NAME.FINGERPRINT.LANE, and each has
// a durable pull consumer that all workers with that toolchain share.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "worker/queue/task_queue.h"

namespace lanewise {

struct NatsOptions {
  // nats://HOST:PORT or tls://HOST:PORT, perhaps with USER:PASSWORD@ or TOKEN@ before the host.
  std::string url;
  std::filesystem::path ca_file;      // In place of the system's certificates. It implies TLS.
  std::filesystem::path credentials;  // A .creds file.
  absl::Duration lease = absl::Seconds(6);
};

enum class QueueRole : uint8_t {
  kOwner,  // Makes the stream, and starts with it empty.
  kWorker,
};

// Fails if the broker cannot be reached now. Later it reconnects for as long as it takes, provided
// that `Count` is called now and then.
absl::StatusOr<std::unique_ptr<TaskQueue>> OpenNatsQueue(const NatsOptions& options,
                                                         const std::string& name, QueueRole role);

}  // namespace lanewise
