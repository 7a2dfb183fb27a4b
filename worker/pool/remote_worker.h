// A pool of engines that serves a server on another machine.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "proto/channel.h"
#include "worker/pool/toolchain.h"
#include "worker/queue/nats_queue.h"

namespace lanewise {

struct RemoteWorkerOptions {
  Endpoint server;
  NatsOptions nats;
  std::string name;
  int engines = 1;
};

// Works until `drain` is set, and then until its running tasks are done. It waits for a server or a
// broker that is away, and fails only if the server refuses it.
absl::Status RunRemoteWorker(const RemoteWorkerOptions& options, const Toolchains& toolchains,
                             const std::stop_token& drain);

}  // namespace lanewise
