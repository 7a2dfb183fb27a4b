// Access tokens, of which only hashes are kept.
#pragma once

#include <optional>
#include <string>

#include "lanewise/v1/admin.pb.h"

namespace lanewise::storage {

class Connection;

// Revoked ones count, so that revoking the last does not open the server to all.
bool HasTokens(Connection& db);
std::optional<v1::Token> FindToken(Connection& db, const std::string& hash);
v1::Token PutToken(Connection& db, const v1::Token& token, const std::string& hash);

// These two see only the tokens of `project`, unless it is empty.
v1::ListTokensResponse ListTokens(Connection& db, const std::string& project);
// Fails with NOT_FOUND.
v1::Token RevokeToken(Connection& db, const std::string& project, int64_t id);

}  // namespace lanewise::storage
