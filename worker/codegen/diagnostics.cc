#include "worker/codegen/diagnostics.h"

#include "absl/strings/str_format.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Regex.h"
#include "proto/text.h"
#include "worker/codegen/llvm_compat.h"

namespace lanewise {
namespace {

constexpr size_t kMaxMessageBytes = 2000;

// Leaves out the source line, which a cached result must not hold.
std::string Message(const llvm::DiagnosticInfo& info) {
  if (const auto* unsupported = llvm::dyn_cast<llvm::DiagnosticInfoUnsupported>(&info)) {
    return unsupported->getMessage().str();
  }
  if (const auto* in_asm = llvm::dyn_cast<llvm::DiagnosticInfoInlineAsm>(&info)) {
    return in_asm->getMsgStr().str();
  }
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::DiagnosticPrinterRawOStream printer(out);
  info.print(printer);
  llvm::StringRef message = text;
  if (const auto* located = WithLocation(info)) {
    message.consume_front(located->getLocationStr() + ": ");
  }
  return message.trim().str();
}

}  // namespace

bool Diagnostics::handleDiagnostics(const llvm::DiagnosticInfo& info) {
  const auto* remark = llvm::dyn_cast<llvm::OptimizationRemark>(&info);
  bool removal = remark != nullptr && std::string_view(remark->getPassName()) == kRemovalPass;
  bool is_error = removal || info.getSeverity() == llvm::DS_Error;
  if (!is_error && info.getSeverity() != llvm::DS_Warning) return true;

  std::string message = ValidText(Message(info).substr(0, kMaxMessageBytes));
  if (removal) {
    message = absl::StrFormat(
        "LLVM deletes this function (%s): choose a GPU that has the feature, or pass --retarget",
        message);
  }
  const auto* located = WithLocation(info);
  collected_.push_back(
      {.is_error = is_error,
       .function = located ? located->getFunction().getName().str() : current_function_,
       .message = std::move(message)});
  return true;
}

std::string DescribeFatalError(std::string_view reason) {
  // "Cannot select" goes on to dump a graph, whose nodes are named by their addresses.
  std::string message = llvm::StringRef(reason).trim().split('\n').first.str();
  llvm::Regex address("0x[0-9a-f]{6,}(: )?");
  while (address.match(message)) message = address.sub("", message);
  message = "LLVM: " + ValidText(message.substr(0, kMaxMessageBytes));

  auto says = [&](llvm::StringRef words) {
    return llvm::StringRef(reason).contains_insensitive(words);
  };
  if (says("calling convention")) {
    return message +
           " (the back end takes kernels, shaders and plain functions: submit the IR that the "
           "front end passes to codegen, after its own lowering)";
  }
  if (says("cannot select") || says("unable to") || says("do not know how to")) {
    return message +
           " (check that --mcpu is a GPU that has this operation, and that the front end has "
           "finished lowering the IR)";
  }
  return message;
}

}  // namespace lanewise
