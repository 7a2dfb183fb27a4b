// The calls about the service itself.

#include "server/service.h"
#include "storage/tokens.h"

namespace lanewise {

grpc::Status Service::ListToolchains(Context* context, const v1::ListToolchainsRequest*,
                                     v1::ListToolchainsResponse* response) {
  return Serve(context, v1::ROLE_READER, response,
               [&](const Caller&) { return toolchains_.List(); });
}

grpc::Status Service::CreateToken(Context* context, const v1::Token* request, v1::Token* response) {
  return Serve(context, v1::ROLE_ADMIN, response,
               [&](const Caller& caller) { return access_.CreateToken(caller, *request); });
}

grpc::Status Service::ListTokens(Context* context, const v1::ListTokensRequest*,
                                 v1::ListTokensResponse* response) {
  return Serve(context, v1::ROLE_ADMIN, response, [&](const Caller& caller) {
    return database_.Read(
        [&](storage::Connection& db) { return storage::ListTokens(db, caller.scope); });
  });
}

grpc::Status Service::RevokeToken(Context* context, const v1::RevokeTokenRequest* request,
                                  v1::Token* response) {
  return Serve(context, v1::ROLE_ADMIN, response, [&](const Caller& caller) {
    return database_.WriteDurably([&](storage::Connection& db) {
      return storage::RevokeToken(db, caller.scope, request->id());
    });
  });
}

}  // namespace lanewise
