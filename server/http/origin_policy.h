// Keeps other web sites from reaching the server through a visitor's browser.
//
// A page can point a name of its own at 127.0.0.1 and then read what it gets from there, so only
// known names are served. It can also send a request blindly to a known name, so a request that may
// change something must come from one of our own pages, or from no page.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proto/address.h"
#include "server/http/exchange.h"

namespace lanewise::http {

class OriginPolicy {
 public:
  // `public_url` may be empty.
  static absl::StatusOr<OriginPolicy> Create(const Address& listening, bool has_tls,
                                             std::string_view public_url);

  // Where people find the dashboard, with no slash at the end.
  const std::string& url() const { return url_; }

  // Fails with PERMISSION_DENIED.
  absl::Status Check(const Request& request) const;

 private:
  OriginPolicy() = default;
  bool IsKnownHost(const std::string& host) const;

  Address listening_;
  std::string scheme_;
  std::string url_;
  std::string url_host_;
  std::string url_origin_;
};

}  // namespace lanewise::http
