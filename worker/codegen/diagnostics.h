// Collects what LLVM reports. With no handler LLVM exits on an error, and with one it goes on and
// returns output, so whoever uses that output must look here first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "llvm/IR/DiagnosticHandler.h"

namespace lanewise {

struct Diagnostic {
  bool is_error = false;
  std::string function;  // Its symbol, or empty if it is about the module.
  std::string message;
};

class Diagnostics : public llvm::DiagnosticHandler {
 public:
  // The pass that deletes functions for which the GPU lacks a feature. It says so only in a remark.
  static constexpr std::string_view kRemovalPass = "amdgpu-remove-incompatible-functions";

  // Remarks cost time in every pass, so they are on only while `kRemovalPass` runs.
  void ListenForRemovals(bool listen) { listening_ = listen; }
  // The function that a diagnostic is about if it does not say.
  void SetCurrentFunction(std::string_view symbol) { current_function_ = symbol; }

  std::vector<Diagnostic> Take() { return std::move(collected_); }

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override;
  bool isAnyRemarkEnabled() const override { return listening_; }
  bool isPassedOptRemarkEnabled(llvm::StringRef pass) const override { return listening_; }

 private:
  bool listening_ = false;
  std::string current_function_;
  std::vector<Diagnostic> collected_;
};

// Turns the text of one of LLVM's fatal errors into a message that says what to do.
std::string DescribeFatalError(std::string_view reason);

}  // namespace lanewise
