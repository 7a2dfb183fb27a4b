// Network addresses, written HOST:PORT or [IPv6]:PORT.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace lanewise {

struct Address {
  static absl::StatusOr<Address> Parse(std::string_view text);

  // Whether only this machine can reach it.
  bool IsLoopback() const;
  std::string ToString() const;

  std::string host;  // Without brackets.
  uint16_t port = 0;
};

}  // namespace lanewise
