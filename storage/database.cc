#include "storage/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "proto/status.h"
#include "storage/connection.h"
#include "storage/schema.h"

namespace lanewise::storage {
namespace {

constexpr size_t kMaxIdleReaders = 4;

// SQLite gives its other files the mode of this one.
absl::Status CreatePrivately(const std::filesystem::path& path) {
  std::error_code ignored;  // If it matters, so will the error of `open`.
  std::filesystem::create_directories(path.parent_path(), ignored);
  // With O_EXCL an existing file is not opened: closing it would drop this process's locks on it.
  const int fd = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  if (fd >= 0) close(fd);
  if (fd >= 0 || errno == EEXIST) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrFormat("cannot create the database %s: %s", path.string(), std::strerror(errno)));
}

// SQLite does not wait for the lock that this takes, and two processes may create one file at once.
void UseWriteAheadLog(Connection& db) {
  for (int attempt = 0; db.sqlite().tryExec("PRAGMA journal_mode = WAL") != SQLITE_OK; ++attempt) {
    if (db.sqlite().getErrorCode() != SQLITE_BUSY || attempt == 2000) {
      throw SQLite::Exception(db.sqlite().getHandle());
    }
    absl::SleepFor(absl::Milliseconds(5));
  }
}

}  // namespace

Database::Database(std::filesystem::path path) : path_(std::move(path)) {}

Database::~Database() = default;

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& path) {
  // An absolute path cannot be mistaken for ":memory:" or a URI.
  std::error_code ignored;
  std::unique_ptr<Database> database(new Database(std::filesystem::absolute(path, ignored)));
  RETURN_IF_ERROR(CreatePrivately(database->path_));
  std::unique_ptr<Connection>& connection = database->connection_;
  RETURN_IF_ERROR(database->Guard([&] {
    connection = std::make_unique<Connection>(database->path_);
    // Until the file is known to be ours, closing it must not write to it either.
    sqlite3_db_config(connection->sqlite().getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1,
                      nullptr);
  }));
  const absl::StatusOr<bool> current = database->Read(CheckSchema);
  if (absl::IsFailedPrecondition(current.status())) {
    return absl::FailedPreconditionError(
        absl::StrFormat("the database %s: %s", path.string(), current.status().message()));
  }
  RETURN_IF_ERROR(current.status());
  RETURN_IF_ERROR(database->Guard([&] {
    sqlite3_db_config(connection->sqlite().getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0,
                      nullptr);
    connection->sqlite().exec(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
        "PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16384");
    UseWriteAheadLog(*connection);
  }));
  if (!*current) RETURN_IF_ERROR(database->Write(Migrate));
  return database;
}

absl::Status Database::Run(Mode mode, const Work& body) {
  if (mode != Mode::kSnapshot) {
    absl::MutexLock lock(&mutex_);
    return RunOn(*connection_, mode, body);
  }
  std::unique_ptr<Connection> reader;
  if (absl::MutexLock lock(&readers_mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (reader == nullptr) {
    RETURN_IF_ERROR(Guard([&] {
      reader = std::make_unique<Connection>(path_);
      reader->sqlite().exec("PRAGMA query_only = ON; PRAGMA cache_size = -16384");
    }));
  }
  absl::Status status = RunOn(*reader, mode, body);
  absl::MutexLock lock(&readers_mutex_);
  if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(reader));
  return status;
}

absl::Status Database::RunOn(Connection& db, Mode mode, const Work& body) const {
  return Guard([&] {
    if (mode == Mode::kDurable) db.sqlite().exec("PRAGMA synchronous = FULL");
    const absl::Cleanup restore = [&] {
      if (sqlite3_get_autocommit(db.sqlite().getHandle()) == 0) db.sqlite().tryExec("ROLLBACK");
      if (mode == Mode::kDurable) db.sqlite().tryExec("PRAGMA synchronous = NORMAL");
    };
    db.Execute(mode < Mode::kWrite ? "BEGIN" : "BEGIN IMMEDIATE");
    if (absl::Status status = body(db); !status.ok()) throw Failure{status};
    db.Execute("COMMIT");
  });
}

absl::Status Database::Guard(const std::function<void()>& body) const {
  auto describe = [&](absl::StatusCode code, std::string_view what) {
    return absl::Status(code, absl::StrFormat("the database %s: %s", path_.string(), what));
  };
  try {
    body();
    return absl::OkStatus();
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const SQLite::Exception& error) {
    return describe(error.getErrorCode() == SQLITE_FULL ? absl::StatusCode::kFailedPrecondition
                                                        : absl::StatusCode::kInternal,
                    error.what());
  } catch (const std::exception& error) {
    return describe(absl::StatusCode::kDataLoss, error.what());
  }
}

}  // namespace lanewise::storage
