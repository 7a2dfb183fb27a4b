// The service that a command talks to: a remote one, or one in this process.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/cli/command_line.h"
#include "client/client.h"
#include "server/server.h"

namespace lanewise {

// Where the default database and the added toolchains are. Empty if HOME is not set.
std::filesystem::path DataDirectory();
std::filesystem::path ToolchainDirectory();

// The options of a service in this process.
struct LocalServiceFlags {
  void Declare(Flags& flags);
  absl::StatusOr<ServerOptions> ToOptions() const;

  std::string database;
  std::optional<uint32_t> engines;
  std::optional<uint32_t> max_task_seconds;
  std::optional<uint32_t> max_task_mib;
  std::optional<uint32_t> max_scratch_mib;
};

struct ServiceFlags {
  void Declare(Flags& flags);
  // The server of --server, or else of LANEWISE_SERVER unless --db is given.
  std::string Address() const;
  bool is_remote() const { return !Address().empty(); }

  std::string server;
  LocalServiceFlags local;
};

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
    return Explain(result.status());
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
  absl::Status Explain(const absl::Status& status) const;

  std::string address_;
  std::unique_ptr<Server> embedded_;
  std::optional<Client> client_;
  CallOptions call_options_;
};

}  // namespace lanewise
