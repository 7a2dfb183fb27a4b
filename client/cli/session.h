// The service that a command talks to: a remote one, or one in this process.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/cli/service_flags.h"
#include "client/client.h"

namespace lanewise {

class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Open(const ServiceFlags& flags);
  // If a signal interrupted the command, this ends the process once the work is cancelled.
  ~Session();

  const Client& client() const { return *client_; }
  // Has the limits from the command line, and is cancelled by a signal.
  const CallOptions& call_options() const { return call_options_; }

  // Says which server it was, if `result` failed for want of one.
  template <typename T>
  absl::StatusOr<T> Checked(absl::StatusOr<T> result) const {
    if (result.ok()) return result;
    return ExplainUnreachable(address_, result.status());
  }

  // Makes a call that takes only a request.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(absl::StatusOr<Response> (Client::*call)(Request, const CallOptions&)
                                   const,
                               const std::remove_cvref_t<Request>& request) const {
    return Checked((client().*call)(request, call_options_));
  }

  // Waits for the `modules` that were submitted to `run`, and passes on the status of each.
  absl::StatusOr<v1::Run> Wait(const v1::Run& run, CallOptions call, size_t modules,
                               const std::function<void(const v1::ModuleResult&)>& on_module) const;
  // Cancels a run that nothing would finish or read. A server's project keeps its run.
  void Abandon(const v1::Run& run) const;

 private:
  Session() = default;

  std::string address_;
  std::shared_ptr<void> embedded_;
  std::optional<Client> client_;
  CallOptions call_options_;
};

}  // namespace lanewise
