// Prints Lanewise's verdicts the way `opt -passes='print<uniformity>'` prints LLVM's.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "worker/codegen/loaded_module.h"

namespace lanewise {

// Verdicts to print as their opposite: the names of a function and of one of its values.
using Reversed = std::set<std::pair<std::string, std::string>>;

std::string PrintInLlvmFormat(const LoadedModule& loaded, const Reversed& reversed);

}  // namespace lanewise
