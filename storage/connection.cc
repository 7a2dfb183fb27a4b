#include "storage/connection.h"

#include <stdexcept>

#include "google/protobuf/io/coded_stream.h"

namespace lanewise::storage {
namespace {

// Another process holds the write lock for one transaction at a time, never while it compiles.
constexpr int kBusyMilliseconds = 60'000;

void Merge(std::string_view bytes, google::protobuf::MessageLite& message) {
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            bytes.size());
  if (!message.MergeFromCodedStream(&in)) throw std::runtime_error("a stored message is damaged");
}

}  // namespace

void Query::Bind(Bytes bytes) {
  // SQLite reads a null pointer as NULL, whatever the size.
  statement_.bind(++bound_, bytes.value.empty() ? "" : bytes.value.data(), bytes.value.size());
}

std::string_view Query::View(int column) const {
  const SQLite::Column value = statement_.getColumn(column);
  const char* data = static_cast<const char*>(value.getBlob());
  return {data, static_cast<size_t>(value.getBytes())};
}

void Query::MergeInto(int column, google::protobuf::MessageLite& message) const {
  Merge(View(column), message);
}

void Query::MergeCompressedInto(int column, google::protobuf::MessageLite& message) const {
  Merge(Decompress(View(column)), message);
}

Connection::Connection(const std::string& path)
    : sqlite_(path, SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, kBusyMilliseconds) {}

SQLite::Statement& Connection::Prepared(const std::string& sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    found = statements_.emplace(sql, std::make_unique<SQLite::Statement>(sqlite_, sql)).first;
  }
  return *found->second;
}

}  // namespace lanewise::storage
