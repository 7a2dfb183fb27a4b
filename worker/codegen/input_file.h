// What is done to a file's bytes before LLVM reads them.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "llvm/ADT/StringRef.h"

namespace lanewise {

// Undoes what editors and shells do to a text file.
std::string CleanText(llvm::StringRef bytes);

bool IsMachineIr(llvm::StringRef text);

// Fails for the files that people mistake for IR, and says how to make IR in their place.
absl::Status CheckFileKind(llvm::StringRef content);

}  // namespace lanewise
