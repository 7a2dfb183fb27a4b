// Who is calling, and what they may do.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "grpcpp/server_context.h"
#include "lanewise/v1/admin.pb.h"
#include "storage/database.h"

namespace lanewise {

struct Caller {
  // The database's name for the project that a request names. A project out of scope is refused,
  // whether or not it exists.
  absl::StatusOr<std::string> Project(const std::string& asked) const;
  // Takes the database's name for a project.
  bool CanSee(const std::string& project) const;

  std::string scope;             // Empty for all projects.
  std::optional<v1::Role> role;  // None where no token is needed.
};

// Thread-safe.
class Access {
 public:
  // If not `enforced`, all calls are from the owner of the database file.
  Access(storage::Database& database, bool enforced) : database_(database), enforced_(enforced) {}

  // Takes the value of that header. It looks the token up each time, so that revoking it takes
  // effect at once.
  absl::StatusOr<Caller> Identify(std::string_view authorization) const;
  absl::StatusOr<Caller> Admit(const grpc::ServerContextBase& context, v1::Role needed) const;

  absl::StatusOr<v1::Token> CreateToken(const Caller& caller, v1::Token token) const;

 private:
  storage::Database& database_;
  const bool enforced_;
};

}  // namespace lanewise
