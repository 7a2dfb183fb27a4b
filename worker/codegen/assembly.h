// Reads what the assembly printer wrote for one function.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

namespace lanewise {

struct FunctionAssembly {
  // The function's label and body. Nothing in it depends on where the function stands in its
  // module or its source: local labels count from 0, and debug directives are gone.
  std::string isa;
  // For each line of `isa`: that of the .loc directive in force, or 0 if it is no instruction.
  std::vector<uint32_t> source_lines;
  // The figures that follow the body, by the name that they are printed under ("NumVgprs") or the
  // suffix of their symbol ("has_recursion"). Each is a number, or an expression over symbols.
  llvm::StringMap<llvm::StringRef> figures;
};

// The figures point into `text`.
FunctionAssembly ReadFunctionAssembly(std::string_view symbol, std::string_view text);

}  // namespace lanewise
