// LANEWISE_PARSER names the target to run. Without it, this lists them.

#include <unistd.h>

#include <cstdint>
#include <iostream>

#include "tests/fuzz/targets.h"

namespace lanewise {
namespace {

FuzzTarget ChosenTarget() {
  std::map<std::string_view, FuzzTarget> targets = ParserTargets();
  targets["request"] = FuzzRequest;
  if (const char* name = std::getenv("LANEWISE_PARSER")) return targets.at(name);
  for (const auto& [name, target] : targets) std::cout << name << '\n';
  std::cout.flush();
  _exit(0);
}

const FuzzTarget kTarget = ChosenTarget();

}  // namespace
}  // namespace lanewise

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lanewise::kTarget({reinterpret_cast<const char*>(data), size});
  return 0;
}
