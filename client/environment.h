#pragma once

#include <cstdlib>
#include <string>

namespace lanewise {

// The value of an environment variable, or empty if it is not set.
inline std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace lanewise
