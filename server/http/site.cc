#include "server/http/site.h"

#include "absl/strings/str_format.h"
#include "server/http/assets.h"

namespace lanewise::http {
namespace {

constexpr std::string_view kApi = "/api/v1/";
constexpr std::string_view kText = "text/plain; charset=utf-8";

// Adds to every response the headers that confine a browser.
class Confined : public Exchange {
 public:
  explicit Confined(Exchange& inner) : inner_(inner) {}

  const Request& request() const override { return inner_.request(); }
  absl::StatusOr<std::string> ReadBody() override { return inner_.ReadBody(); }
  void Send(const Head& head, std::string_view body) override { inner_.Send(Confine(head), body); }
  void BeginStream(const Head& head) override { inner_.BeginStream(Confine(head)); }
  void SendPart(std::string_view part) override { inner_.SendPart(part); }
  bool IsAbandoned() override { return inner_.IsAbandoned(); }

 private:
  static Head Confine(Head head) {
    head.headers.insert(
        head.headers.end(),
        {{"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
          "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
          "frame-ancestors 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Referrer-Policy", "same-origin"},
         {"Cross-Origin-Opener-Policy", "same-origin"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"Cache-Control", "no-cache"}});
    return head;
  }

  Exchange& inner_;
};

void SendAsset(const Asset& asset, Exchange& exchange) {
  std::string tag = absl::StrFormat("\"%x\"", std::hash<std::string_view>()(asset.content));
  const bool is_cached = exchange.request().Header("if-none-match") == tag;
  exchange.Send({.status = is_cached ? 304 : 200,
                 .content_type = asset.content_type,
                 .headers = {{"ETag", std::move(tag)}}},
                asset.content);
}

void RefuseMethod(const std::string& allowed, Exchange& exchange) {
  SendError(exchange, absl::InvalidArgumentError("this address takes only " + allowed),
            {.status = 405, .headers = {{"Allow", allowed}}});
}

}  // namespace

void Site::operator()(Exchange& unconfined) const {
  Confined exchange(unconfined);
  const Request& request = exchange.request();
  if (const absl::Status status = origins.Check(request); !status.ok()) {
    SendError(exchange, status);
  } else if (request.path.starts_with(kApi)) {
    if (request.method != "POST") return RefuseMethod("POST", exchange);
    gateway.Forward(request.path.substr(kApi.size()), exchange);
  } else if (request.method != "GET" && request.method != "HEAD") {
    RefuseMethod("GET, HEAD", exchange);
  } else if (request.path == "/metrics") {
    gateway.SendMetrics(exchange);
  } else if (request.path == "/healthz") {
    const absl::Status health = check_health();
    exchange.Send({.status = health.ok() ? 200 : 503, .content_type = kText},
                  health.ok() ? "ok\n" : std::string(health.message()) + "\n");
  } else if (const std::optional<Asset> asset = FindAsset(request.path)) {
    SendAsset(*asset, exchange);
  } else {
    SendError(exchange, absl::NotFoundError("there is nothing at this address"));
  }
}

}  // namespace lanewise::http
