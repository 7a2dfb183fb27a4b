// The libFuzzer targets. Each takes any bytes, and aborts on a fault.
#pragma once

#include <cstdlib>
#include <map>
#include <string_view>

namespace lanewise {

using FuzzTarget = void (*)(std::string_view);

std::map<std::string_view, FuzzTarget> ParserTargets();

// A call to a real service that has a short history. It reaches the parsers of conditions, patterns
// and the names of runs and functions.
void FuzzRequest(std::string_view bytes);

inline void Require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace lanewise
