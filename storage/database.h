// The database file, and transactions on it.
//
// The other headers of this folder declare what can be done in a transaction:
//
//   database.Write([&](Connection& db) { PutSource(db, ...); return CreateRun(db, ...); })
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace lanewise::storage {

class Connection;

// Thread-safe, and several processes may open one file.
class Database {
 public:
  // Creates the file with mode 0600, or brings it up to date. A file that a newer Lanewise or
  // another program wrote is refused and left as it is.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& path);
  ~Database();

  // Each runs `body(Connection&)` as one transaction, and gives what it returns or why it failed.
  // If it returns a status that is not OK, nothing is written.
  template <typename Body>
  auto Read(Body body) {
    return Transact(Mode::kRead, body);
  }
  // Like `Read`, but on a connection of its own, so that a long one holds up nothing else.
  template <typename Body>
  auto Snapshot(Body body) {
    return Transact(Mode::kSnapshot, body);
  }
  // What is written survives the death of the process.
  template <typename Body>
  auto Write(Body body) {
    return Transact(Mode::kWrite, body);
  }
  // What is written, and all before it, also survives a power cut.
  template <typename Body>
  auto WriteDurably(Body body) {
    return Transact(Mode::kDurable, body);
  }

 private:
  enum class Mode { kRead, kSnapshot, kWrite, kDurable };

  explicit Database(std::filesystem::path path);

  template <typename Body>
  auto Transact(Mode mode, Body& body) {
    using Result = std::invoke_result_t<Body&, Connection&>;
    if constexpr (std::is_void_v<Result>) {
      return Run(mode, [&](Connection& db) { return body(db), absl::OkStatus(); });
    } else if constexpr (std::is_same_v<Result, absl::Status>) {
      return Run(mode, body);
    } else {
      std::conditional_t<requires(Result r) { r.status(); }, Result, absl::StatusOr<Result>> result;
      const absl::Status status = Run(mode, [&](Connection& db) {
        result = decltype(result)(body(db));
        return result.status();
      });
      if (!status.ok()) result = status;
      return result;
    }
  }

  using Work = std::function<absl::Status(Connection&)>;
  absl::Status Run(Mode mode, const Work& body);
  absl::Status RunOn(Connection& db, Mode mode, const Work& body) const;
  absl::Status Guard(const std::function<void()>& body) const;

  const std::filesystem::path path_;
  absl::Mutex mutex_;
  std::unique_ptr<Connection> connection_ ABSL_GUARDED_BY(mutex_);
  absl::Mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_ ABSL_GUARDED_BY(readers_mutex_);
};

}  // namespace lanewise::storage
