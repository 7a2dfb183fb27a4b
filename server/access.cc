#include "server/access.h"

#include <sys/random.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "proto/digest.h"
#include "proto/status.h"
#include "server/requests.h"
#include "storage/sources.h"
#include "storage/tokens.h"

namespace lanewise {
namespace {

constexpr absl::string_view kScheme = "Bearer ";

// An admin cannot store results: that is for workers alone.
bool Includes(v1::Role role, v1::Role needed) {
  return role == needed || (role == v1::ROLE_ADMIN && needed != v1::ROLE_WORKER) ||
         (role == v1::ROLE_SUBMITTER && needed == v1::ROLE_READER);
}

std::string RoleName(v1::Role role) { return absl::AsciiStrToLower(v1::Role_Name(role).substr(5)); }

}  // namespace

absl::StatusOr<std::string> Caller::Project(const std::string& asked) const {
  RETURN_IF_ERROR(CheckProjectName(asked));
  if (asked.empty()) return storage::ScratchProject(scope);
  if (CanSee(asked)) return asked;
  return absl::PermissionDeniedError(
      absl::StrFormat("this token is only for the project %s", scope));
}

bool Caller::CanSee(const std::string& project) const {
  if (!storage::IsScratch(project)) return scope.empty() || project == scope;
  return project == storage::ScratchProject(scope) || (scope.empty() && role == v1::ROLE_ADMIN);
}

absl::StatusOr<Caller> Access::Identify(std::string_view authorization) const {
  if (!enforced_) return Caller();
  const std::string header(authorization);
  const std::string secret =
      absl::StartsWithIgnoreCase(header, kScheme) ? header.substr(kScheme.size()) : "";
  return database_.Snapshot([&](storage::Connection& db) -> absl::StatusOr<Caller> {
    if (!storage::HasTokens(db)) return Caller();
    if (secret.empty()) {
      return absl::UnauthenticatedError(
          "this server needs a token: set LANEWISE_TOKEN, or send \"Authorization: Bearer "
          "SECRET\"");
    }
    const std::optional<v1::Token> token = storage::FindToken(db, Sha256(secret));
    if (!token || token->revoked())
      return absl::UnauthenticatedError("the token is unknown or revoked");
    return Caller{.scope = token->project(), .role = token->role()};
  });
}

absl::StatusOr<Caller> Access::Admit(const grpc::ServerContextBase& context,
                                     v1::Role needed) const {
  std::string_view authorization;
  if (auto found = context.client_metadata().find("authorization");
      found != context.client_metadata().end()) {
    authorization = {found->second.data(), found->second.size()};
  }
  ASSIGN_OR_RETURN(Caller caller, Identify(authorization));
  if (!caller.role || Includes(*caller.role, needed)) return caller;
  return absl::PermissionDeniedError(
      absl::StrFormat("this needs the role %s, and the token has the role %s", RoleName(needed),
                      RoleName(*caller.role)));
}

absl::StatusOr<v1::Token> Access::CreateToken(const Caller& caller, v1::Token token) const {
  if (token.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(token.role())) {
    return absl::InvalidArgumentError("a token needs a role");
  }
  RETURN_IF_ERROR(CheckProjectName(token.project()));
  if (token.name().size() > 200)
    return absl::InvalidArgumentError("a token's name has at most 200 bytes");
  if (!caller.scope.empty() &&
      (token.project() != caller.scope || token.role() == v1::ROLE_WORKER)) {
    return absl::PermissionDeniedError(
        absl::StrFormat("this token is only for the project %s", caller.scope));
  }
  if (token.role() == v1::ROLE_WORKER && !token.project().empty()) {
    return absl::InvalidArgumentError(
        "workers share one queue, so a worker's token is for all projects");
  }
  std::string random(32, '\0');
  if (getrandom(random.data(), random.size(), 0) != std::ssize(random)) {
    return absl::InternalError("the system gave no random bytes");
  }
  const std::string secret = "lw_" + absl::BytesToHexString(random);
  ASSIGN_OR_RETURN(token, database_.WriteDurably([&](storage::Connection& db) {
    return storage::PutToken(db, token, Sha256(secret));
  }));
  token.set_secret(secret);
  return token;
}

}  // namespace lanewise
