#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "client/cli/commands.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"
#include "client/report/history_text.h"
#include "proto/json.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

class TokenCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("[action]", "ACTION", action_, "list (the default), create NAME, or revoke ID");
    flags.Text("[subject]", "NAME|ID", subject_, "What a new token is for, or which to revoke");
    flags.Text("--role", "ROLE", role_, "reader, submitter, worker or admin");
    flags.Text("-p,--project", "NAME", project_,
               "The one project that it can reach (default: all)");
    flags.Choice("--format", {"text", "json"}, format_, "Of standard output");
    service_.DeclareForStored(flags);
  }

  absl::StatusOr<Exit> Run() override {
    service_.may_create_database = action_ == "create";
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(service_));
    v1::ListTokensResponse list;
    if (action_ == "create") {
      ASSIGN_OR_RETURN(const v1::Token token, Create(*session));
      // Only the secret, so that a script can capture it.
      RETURN_IF_ERROR(Print((format_ == "json" ? ToJson(token) : token.secret()) + "\n"));
      return Exit::kSuccess;
    }
    if (int64_t id = 0; action_ == "revoke" && absl::SimpleAtoi(subject_, &id)) {
      v1::RevokeTokenRequest request;
      request.set_id(id);
      ASSIGN_OR_RETURN(*list.add_tokens(), session->Ask(&Client::RevokeToken, request));
    } else if (action_.empty() || action_ == "list") {
      ASSIGN_OR_RETURN(list, session->Ask(&Client::ListTokens, v1::ListTokensRequest()));
    } else {
      return absl::InvalidArgumentError(
          "write `token list`, `token create NAME --role ROLE` or `token revoke ID`");
    }
    RETURN_IF_ERROR(
        Print(format_ == "json" ? ToJson(list) + "\n" : TokensText(list, StyleFor(stdout))));
    return Exit::kSuccess;
  }

 private:
  absl::StatusOr<v1::Token> Create(const Session& session) const {
    v1::Role role = v1::ROLE_UNSPECIFIED;
    if (!v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(role_), &role)) {
      return absl::InvalidArgumentError("--role is reader, submitter, worker or admin");
    }
    v1::Token token;
    token.set_name(ValidText(subject_));
    token.set_role(role);
    token.set_project(ValidText(project_));
    return session.Ask(&Client::CreateToken, token);
  }

  std::string action_;
  std::string subject_;
  std::string role_;
  std::string project_;
  std::string format_;
  ServiceFlags service_;
};

}  // namespace

std::unique_ptr<Command> MakeTokenCommand() { return std::make_unique<TokenCommand>(); }

}  // namespace lanewise
