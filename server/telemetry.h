// Prometheus metrics, and the log of calls that fail.
#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "lanewise/v1/admin.pb.h"

namespace grpc::experimental {
class ServerInterceptorFactoryInterface;
}  // namespace grpc::experimental

namespace lanewise {

// Thread-safe.
class Telemetry {
 public:
  Telemetry();
  ~Telemetry();

  // Counts and times each call. It must not outlive this object.
  std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeInterceptor();
  // For a call that is refused before the interceptor could see it.
  void RecordRefusal(const absl::Status& status);

  std::string Text(const v1::Status& status, uint64_t database_bytes) const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace lanewise
