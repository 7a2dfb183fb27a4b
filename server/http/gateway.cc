#include "server/http/gateway.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "lanewise/v1/service.pb.h"
#include "proto/json.h"
#include "proto/text.h"

namespace lanewise::http {
namespace {

namespace protobuf = google::protobuf;

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kJsonLines = "application/x-ndjson";
constexpr std::string_view kBinary = "application/x-protobuf";

// As google/rpc/code.proto has it.
int HttpStatus(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
      return 499;
    case kUnimplemented:
      return 501;
    case kUnavailable:
      return 503;
    case kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

std::string ErrorLine(const absl::Status& error) {
  protobuf::Struct body;
  auto& fields = *(*body.mutable_fields())["error"].mutable_struct_value()->mutable_fields();
  fields["code"].set_string_value(absl::StatusCodeToString(error.code()));
  fields["message"].set_string_value(ValidText(std::string(error.message())));
  return ToJson(body) + "\n";
}

std::unique_ptr<protobuf::Message> NewMessage(const protobuf::Descriptor* type) {
  return std::unique_ptr<protobuf::Message>(
      protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

absl::StatusOr<std::string> FromJson(const protobuf::Descriptor* type, const std::string& json) {
  if (json.empty()) return "";
  const auto message = NewMessage(type);
  const auto status = protobuf::util::JsonStringToMessage(json, message.get());
  if (status.ok()) return message->SerializeAsString();
  return absl::InvalidArgumentError(absl::StrFormat("the body is not a %s in JSON: %s",
                                                    type->name(), status.message().ToString()));
}

// gRPC would call it an internal error.
absl::StatusOr<std::string> FromBinary(const protobuf::Descriptor* type, std::string bytes) {
  if (NewMessage(type)->ParseFromString(bytes)) return bytes;
  return absl::InvalidArgumentError("the body is not a serialised " + type->name());
}

std::string JsonLine(const protobuf::Descriptor* type, const std::string& bytes) {
  const auto message = NewMessage(type);
  message->ParseFromString(bytes);
  return ToJson(*message) + "\n";
}

const protobuf::MethodDescriptor* FindMethod(std::string_view name) {
  return v1::Batch::descriptor()
      ->file()
      ->FindServiceByName("Lanewise")
      ->FindMethodByName(std::string(name));
}

std::string MediaType(const Request& request) {
  const std::string_view header = request.Header("content-type");
  std::string type = absl::AsciiStrToLower(std::string(header.substr(0, header.find(';'))));
  absl::StripAsciiWhitespace(&type);
  return type;
}

}  // namespace

void SendError(Exchange& exchange, const absl::Status& error, Head head) {
  if (head.status < 400) head.status = HttpStatus(error.code());
  head.content_type = kJson;
  if (head.status == 401) head.headers.emplace_back("WWW-Authenticate", "Bearer");
  exchange.Send(head, ErrorLine(error));
}

absl::Status Gateway::Call(const protobuf::MethodDescriptor& method, std::string_view request,
                           Exchange& exchange, std::function<void(std::string)> on_response) const {
  return Invoke(channel_, {.method = method,
                           .request = request,
                           .authorization = exchange.request().Header("authorization"),
                           .on_response = std::move(on_response),
                           .should_cancel = [&] { return exchange.IsAbandoned(); }});
}

void Gateway::SendMetrics(Exchange& exchange) const {
  v1::GetMetricsResponse metrics;
  const absl::Status status =
      Call(*FindMethod("GetMetrics"), "", exchange,
           [&](const std::string& bytes) { metrics.ParseFromString(bytes); });
  if (!status.ok()) return SendError(exchange, status);
  exchange.Send({.content_type = "text/plain; version=0.0.4; charset=utf-8"}, metrics.text());
}

void Gateway::Forward(std::string_view name, Exchange& exchange) const {
  const protobuf::MethodDescriptor* method = FindMethod(name);
  if (method == nullptr || method->client_streaming()) {
    return SendError(exchange, absl::NotFoundError(absl::StrFormat(
                                   "there is no method \"%s\": service.proto lists them", name)));
  }
  // A form on another site can send neither type without asking first, and it is never allowed.
  const std::string type = MediaType(exchange.request());
  const bool is_binary = type == kBinary && !method->server_streaming();
  if (type != kJson && !is_binary) {
    return SendError(exchange,
                     absl::InvalidArgumentError("send the header Content-Type: application/json"),
                     {.status = 415});
  }
  if (const absl::Status known = check_token_(exchange.request().Header("authorization"));
      !known.ok()) {
    return SendError(exchange, known);
  }
  absl::StatusOr<std::string> request = exchange.ReadBody();
  if (absl::IsOutOfRange(request.status())) {
    return SendError(exchange, request.status(), {.status = 413});
  }
  if (request.ok()) {
    request = is_binary ? FromBinary(method->input_type(), *std::move(request))
                        : FromJson(method->input_type(), *request);
  }
  if (!request.ok()) return SendError(exchange, request.status());

  bool is_streaming = false;
  std::string response;
  const absl::Status status = Call(*method, *request, exchange, [&](std::string bytes) {
    response = is_binary ? std::move(bytes) : JsonLine(method->output_type(), bytes);
    if (!method->server_streaming()) return;
    // The head waits for the first message, so that a call that is refused has an HTTP status.
    if (!std::exchange(is_streaming, true)) exchange.BeginStream({.content_type = kJsonLines});
    exchange.SendPart(response);
  });
  if (is_streaming) {
    if (!status.ok()) exchange.SendPart(ErrorLine(status));
  } else if (status.ok()) {
    exchange.Send({.content_type = is_binary ? kBinary : kJson}, response);
  } else {
    SendError(exchange, status);
  }
}

}  // namespace lanewise::http
