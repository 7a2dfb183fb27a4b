// The one pair of conversions between Abseil's status and gRPC's. Their codes are the same.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "grpcpp/support/status.h"
#include "proto/text.h"

namespace lanewise {

inline grpc::Status ToGrpc(const absl::Status& status) {
  // It travels percent-encoded in a header. Past 8 KB, the client gets RESOURCE_EXHAUSTED instead.
  constexpr size_t kKeptAtEachEnd = 1000;
  std::string message(status.message());
  if (message.size() > 2 * kKeptAtEachEnd) {
    message =
        ValidText(message.replace(kKeptAtEachEnd, message.size() - (2 * kKeptAtEachEnd), "…"));
  }
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace lanewise
