// Running SQL. This header is for the storage folder only: its functions throw, and `Database`
// turns what they throw into a status.
#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "google/protobuf/message_lite.h"
#include "storage/blob.h"

namespace lanewise::storage {

// Thrown to end a transaction with this status.
struct Failure {
  absl::Status status;
};

// Marks bytes that are not text.
struct Bytes {
  std::string_view value;
};

inline std::optional<Bytes> AsBytes(const std::optional<std::string>& bytes) {
  return bytes ? std::optional(Bytes{*bytes}) : std::nullopt;
}

// A statement with its arguments, and then its current row.
class Query {
 public:
  template <typename... Arguments>
  explicit Query(SQLite::Statement& statement, const Arguments&... arguments)
      : statement_(statement) {
    (Bind(arguments), ...);
  }
  Query(const Query&) = delete;
  ~Query() { statement_.tryReset(); }

  // Each gives the next parameter its value.
  void Bind(std::integral auto number) { statement_.bind(++bound_, static_cast<int64_t>(number)); }
  void Bind(const std::string& text) { statement_.bind(++bound_, text); }
  void Bind(Bytes bytes);
  void Bind(const Blob& blob) { Bind(Bytes{blob.bytes}); }
  void Bind(const google::protobuf::MessageLite& message) {
    Bind(Bytes{message.SerializeAsString()});
  }
  template <typename T>
  void Bind(const std::optional<T>& value) {
    value ? Bind(*value) : statement_.bind(++bound_);
  }

  // Moves to the next row, if there is one.
  bool Next() { return statement_.executeStep(); }

  bool IsNull(int column) const { return statement_.isColumnNull(column); }
  int64_t Integer(int column) const { return statement_.getColumn(column).getInt64(); }
  int Int(int column) const { return statement_.getColumn(column).getInt(); }
  std::string Text(int column) const { return std::string(View(column)); }
  // Valid until the next row.
  std::string_view View(int column) const;
  void MergeInto(int column, google::protobuf::MessageLite& message) const;
  void MergeCompressedInto(int column, google::protobuf::MessageLite& message) const;

 private:
  SQLite::Statement& statement_;
  int bound_ = 0;
};

class Connection {
 public:
  explicit Connection(const std::string& path);

  // Statements are prepared once, so the same text must not be in use twice at a time.
  template <typename... Arguments>
  Query Select(const std::string& sql, const Arguments&... arguments) {
    return Query(Prepared(sql), arguments...);
  }

  // Returns how many rows changed.
  template <typename... Arguments>
  int Execute(const std::string& sql, const Arguments&... arguments) {
    Select(sql, arguments...).Next();
    return sqlite_.getChanges();
  }

  // The first column of the first row, unless there is none or it is null.
  template <typename... Arguments>
  std::optional<int64_t> Integer(const std::string& sql, const Arguments&... arguments) {
    Query query = Select(sql, arguments...);
    return query.Next() && !query.IsNull(0) ? std::optional(query.Integer(0)) : std::nullopt;
  }

  // For text that is put together for one use, and so is not worth keeping.
  std::unique_ptr<SQLite::Statement> PrepareOnce(const std::string& sql) {
    return std::make_unique<SQLite::Statement>(sqlite_, sql);
  }

  SQLite::Database& sqlite() { return sqlite_; }

 private:
  SQLite::Statement& Prepared(const std::string& sql);

  SQLite::Database sqlite_;
  absl::flat_hash_map<std::string, std::unique_ptr<SQLite::Statement>> statements_;
};

}  // namespace lanewise::storage
