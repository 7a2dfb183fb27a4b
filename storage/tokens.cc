#include "storage/tokens.h"

#include "absl/strings/str_cat.h"
#include "storage/connection.h"

namespace lanewise::storage {
namespace {

const std::string kColumns = " id, name, role, project, created_at, revoked ";

v1::Token ReadToken(const Query& row) {
  v1::Token token;
  token.set_id(row.Integer(0));
  token.set_name(row.Text(1));
  token.set_role(static_cast<v1::Role>(row.Int(2)));
  token.set_project(row.Text(3));
  token.set_created_at(row.Integer(4));
  token.set_revoked(row.Int(5) != 0);
  return token;
}

}  // namespace

bool HasTokens(Connection& db) { return db.Integer("SELECT 1 FROM tokens").has_value(); }

std::optional<v1::Token> FindToken(Connection& db, const std::string& hash) {
  Query row = db.Select("SELECT" + kColumns + "FROM tokens WHERE hash = ?", Bytes{hash});
  return row.Next() ? std::optional(ReadToken(row)) : std::nullopt;
}

v1::Token PutToken(Connection& db, const v1::Token& token, const std::string& hash) {
  db.Execute("INSERT INTO tokens (hash, name, role, project) VALUES (?, ?, ?, ?)", Bytes{hash},
             token.name(), int{token.role()}, token.project());
  return *FindToken(db, hash);
}

v1::ListTokensResponse ListTokens(Connection& db, const std::string& project) {
  v1::ListTokensResponse list;
  Query row =
      db.Select("SELECT" + kColumns + "FROM tokens WHERE ? IN ('', project) ORDER BY id", project);
  while (row.Next()) *list.add_tokens() = ReadToken(row);
  return list;
}

v1::Token RevokeToken(Connection& db, const std::string& project, int64_t id) {
  Query row = db.Select(
      "UPDATE tokens SET revoked = 1 WHERE id = ? AND ? IN ('', project) RETURNING" + kColumns, id,
      project);
  if (!row.Next()) throw Failure{absl::NotFoundError(absl::StrCat("there is no token ", id))};
  return ReadToken(row);
}

}  // namespace lanewise::storage
