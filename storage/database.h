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
  template <typename Body>
  auto Read(Body body) {
    return Transact(Mode::kRead, body);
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
  enum class Mode { kRead, kWrite, kDurable };

  explicit Database(std::filesystem::path path);

  template <typename Body>
  auto Transact(Mode mode, Body& body) {
    using Result = std::invoke_result_t<Body&, Connection&>;
    if constexpr (std::is_void_v<Result>) {
      return Run(mode, body);
    } else {
      absl::StatusOr<Result> result;
      absl::Status status = Run(mode, [&](Connection& db) { result.emplace(body(db)); });
      if (!status.ok()) result = status;
      return result;
    }
  }

  absl::Status Run(Mode mode, const std::function<void(Connection&)>& body);
  absl::Status Guard(const std::function<void()>& body) const;

  const std::filesystem::path path_;
  absl::Mutex mutex_;
  std::unique_ptr<Connection> connection_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lanewise::storage
