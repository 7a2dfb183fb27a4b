#include "server/http/origin_policy.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"

namespace lanewise::http {
namespace {

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

// The host of HOST or HOST:PORT. Empty if it is neither.
std::string HostOf(const std::string& authority) {
  const bool has_port = absl::StrContains(authority, ':') && !authority.ends_with(']');
  const absl::StatusOr<Address> address = Address::Parse(has_port ? authority : authority + ":0");
  return address.ok() ? address->host : "";
}

bool IsNumeric(const std::string& host) {
  in6_addr unused{};
  return inet_pton(AF_INET, host.c_str(), &unused) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &unused) == 1;
}

// An address that stands for all interfaces is of no use in a link.
Address Reachable(Address address) {
  std::array<char, 256> name{};
  if ((address.host == "0.0.0.0" || address.host == "::") &&
      gethostname(name.data(), name.size() - 1) == 0) {
    address.host = name.data();
  }
  return address;
}

}  // namespace

absl::StatusOr<OriginPolicy> OriginPolicy::Create(const Address& listening, bool has_tls,
                                                  std::string_view public_url) {
  OriginPolicy policy;
  policy.listening_ = listening;
  policy.scheme_ = has_tls ? "https://" : "http://";
  std::string& url = policy.url_;
  url = public_url.empty() ? policy.scheme_ + Reachable(listening).ToString() : public_url;
  url.erase(url.find_last_not_of('/') + 1);

  const bool is_https = url.starts_with("https://");
  if (is_https || url.starts_with("http://")) {
    const size_t start = url.find("//") + 2;
    std::string origin = Lower(url.substr(0, url.find('/', start)));
    policy.url_host_ = HostOf(origin.substr(start));
    // Browsers leave out the default port.
    if (origin.ends_with(is_https ? ":443" : ":80")) origin.erase(origin.rfind(':'));
    policy.url_origin_ = std::move(origin);
  }
  if (policy.url_host_.empty() || url.find_first_of("?#@ \t\r\n\"<>") != std::string::npos) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "\"%s\" is not a public URL: write one like https://lanewise.example.com", public_url));
  }
  return policy;
}

bool OriginPolicy::IsKnownHost(const std::string& host) const {
  if (Address{.host = host}.IsLoopback() || host == url_host_ || host == Lower(listening_.host)) {
    return true;
  }
  // No site can take a number as its own name.
  return !listening_.IsLoopback() && IsNumeric(host);
}

absl::Status OriginPolicy::Check(const Request& request) const {
  const std::string authority = Lower(request.Header("host"));
  // Scrapers and probes use a cluster's own names. Beyond loopback, the metrics need a token.
  const bool any_name =
      !listening_.IsLoopback() && (request.path == "/metrics" || request.path == "/healthz");
  if (!any_name && !IsKnownHost(HostOf(authority))) {
    return absl::PermissionDeniedError(
        "this server does not go by that host name: if it should, start it with --public-url");
  }
  if (request.method == "GET" || request.method == "HEAD") return absl::OkStatus();
  const std::string origin = Lower(request.Header("origin"));
  const std::string_view site = request.Header("sec-fetch-site");
  if ((origin.empty() || origin == scheme_ + authority || origin == url_origin_) &&
      (site.empty() || site == "same-origin")) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      "requests from another origin are refused: behind a proxy, start the server with "
      "--public-url");
}

}  // namespace lanewise::http
