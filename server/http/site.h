// All that the server offers over HTTP: the dashboard's files, the gateway and the probes.
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "server/http/exchange.h"
#include "server/http/gateway.h"
#include "server/http/origin_policy.h"

namespace lanewise::http {

struct Site {
  void operator()(Exchange& exchange) const;

  OriginPolicy origins;
  Gateway gateway;
  std::function<absl::Status()> check_health;  // For /healthz.
};

}  // namespace lanewise::http
