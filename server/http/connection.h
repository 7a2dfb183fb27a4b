// HTTP/1.1 on one socket. This is the only file that includes Beast, which is slow to compile.
#pragma once

#include <cstddef>

#include "absl/time/time.h"
#include "server/http/exchange.h"
#include "server/http/socket.h"

namespace lanewise::http {

struct Limits {
  size_t connections = 256;
  size_t header_bytes = 32 << 10;
  size_t body_bytes = 64 << 20;
  absl::Duration header_time = absl::Seconds(20);  // Counts the wait for the request, too.
  absl::Duration body_time = absl::Minutes(2);     // For a request's body, and for each write.
};

// Hands requests to `handler` until the client leaves, falls silent or breaks the protocol.
void ServeConnection(Socket& socket, const Limits& limits, const Handler& handler);

}  // namespace lanewise::http
