// Turns the bytes of a file into a verified module.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lanewise/v1/options.pb.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/IR/Module.h"

namespace lanewise {

struct ParsedModule {
  std::unique_ptr<llvm::Module> module;
  // For machine IR, holds the functions' bodies, which cannot be parsed until the GPU is known.
  std::unique_ptr<llvm::MIRParser> machine_parser;
};

// Reads text IR, bitcode or the IR part of machine IR. As in llc, the data layout becomes AMDGPU's
// and `mtriple` replaces the module's. A module for another target is an error.
absl::StatusOr<ParsedModule> ParseModule(std::string_view content, const v1::Options& options,
                                         llvm::LLVMContext& context);

// Runs LLVM's verifier, and drops debug information that is broken or outdated, as llc does.
absl::Status VerifyModule(llvm::Module& module);

}  // namespace lanewise
