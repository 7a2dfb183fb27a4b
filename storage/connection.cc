#include "storage/connection.h"

#include <re2/re2.h>
#include <sqlite3.h>

#include <stdexcept>

#include "google/protobuf/io/coded_stream.h"
#include "proto/text.h"

namespace lanewise::storage {
namespace {

// Another process holds the write lock for one transaction at a time, never while it compiles.
constexpr int kBusyMilliseconds = 60'000;

void Merge(std::string_view bytes, google::protobuf::MessageLite& message) {
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            bytes.size());
  if (!message.MergeFromCodedStream(&in)) throw std::runtime_error("a stored message is damaged");
}

std::string_view TextOf(sqlite3_value* value) {
  const auto* data = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {data, static_cast<size_t>(sqlite3_value_bytes(value))};
}

// `text REGEXP pattern`, for which SQLite has the syntax but no function.
void Regexp(sqlite3_context* context, int, sqlite3_value** arguments) {
  auto text = [&](int i) { return re2::StringPiece(TextOf(arguments[i])); };
  const auto* kept = static_cast<const RE2*>(sqlite3_get_auxdata(context, 0));
  std::unique_ptr<RE2> made =
      kept == nullptr ? std::make_unique<RE2>(text(0), RE2::Quiet) : nullptr;
  sqlite3_result_int(context, RE2::PartialMatch(text(1), kept != nullptr ? *kept : *made) ? 1 : 0);
  if (made != nullptr) {
    sqlite3_set_auxdata(context, 0, made.release(),
                        [](void* old) { delete static_cast<RE2*>(old); });
  }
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
    : sqlite_(path, SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, kBusyMilliseconds) {
  sqlite_.createFunction("regexp", 2, /*abDeterministic=*/true, nullptr, Regexp);
  sqlite_.createFunction(
      "matches_short_name", 2, /*abDeterministic=*/true, nullptr,
      [](sqlite3_context* context, int, sqlite3_value** arguments) {
        sqlite3_result_int(context,
                           MatchesShortName(TextOf(arguments[0]), TextOf(arguments[1])) ? 1 : 0);
      });
}

SQLite::Statement& Connection::Prepared(const std::string& sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    found = statements_.emplace(sql, std::make_unique<SQLite::Statement>(sqlite_, sql)).first;
  }
  return *found->second;
}

}  // namespace lanewise::storage
