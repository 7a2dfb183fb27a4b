#include "worker/codegen/module_reader.h"

#include "absl/strings/str_format.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "proto/status.h"
#include "proto/text.h"
#include "worker/codegen/input_file.h"
#include "worker/codegen/llvm_compat.h"

namespace lanewise {
namespace {

constexpr size_t kMaxQuotedBytes = 600;

absl::Status Invalid(const std::string& message) {
  return absl::InvalidArgumentError(ValidText(message));
}

std::string Incompatible(const std::string& evidence) {
  return absl::StrFormat(
      "the IR comes from an LLVM that is newer than, or incompatible with, LLVM %s (%s): make it "
      "again with a front end built on LLVM %d",
      LLVM_VERSION_STRING, evidence, LLVM_VERSION_MAJOR);
}

// The major version that follows `prefix` in `text`, or 0.
int VersionAfter(llvm::StringRef text, llvm::StringRef prefix) {
  llvm::StringRef rest = text.split(prefix).second;
  int major = 0;
  return rest.consumeInteger(10, major) ? 0 : major;
}

absl::Status CheckProducer(llvm::MemoryBufferRef bitcode) {
  llvm::Expected<std::string> producer = llvm::getBitcodeProducerString(bitcode);
  if (!producer) {
    return Invalid("the bitcode is damaged or cut short: " + llvm::toString(producer.takeError()));
  }
  if (VersionAfter(*producer, "LLVM") <= LLVM_VERSION_MAJOR) return absl::OkStatus();
  return Invalid(Incompatible("it was written by " + *producer));
}

absl::Status CheckTriple(const llvm::Triple& triple, bool from_option) {
  if (triple.str().empty() || triple.isAMDGCN()) return absl::OkStatus();
  if (from_option) {
    return Invalid(absl::StrFormat("--mtriple %s is not an amdgcn triple, such as %s", triple.str(),
                                   "amdgcn-amd-amdhsa"));
  }
  if (triple.getArchName().starts_with("amdgpu")) {
    return Invalid(Incompatible("its triple is " + triple.str()) + ", or pass --mtriple");
  }
  return Invalid(absl::StrFormat(
      "the module is for %s, not for an AMD GPU: submit the device code (HIP: "
      "--offload-device-only), or override the triple with --mtriple amdgcn-amd-amdhsa",
      triple.str()));
}

absl::Status DescribeSyntaxError(const llvm::SMDiagnostic& error, llvm::StringRef text) {
  std::string where = absl::StrFormat("line %d, column %d: %s", error.getLineNo(),
                                      error.getColumnNo() + 1, error.getMessage().str());
  if (text.count("__CLANG_OFFLOAD_BUNDLE____START__") > 1) {
    return Invalid("the file bundles several modules: compile with --no-gpu-bundle-output");
  }
  if (VersionAfter(text, "clang version ") > LLVM_VERSION_MAJOR ||
      error.getMessage().contains("intrinsic")) {
    return Invalid(Incompatible(where));
  }
  return Invalid(absl::StrFormat(
      "%s, in `%s` (the file is not valid IR, or comes from an LLVM that is newer than or "
      "incompatible with LLVM %s)",
      where, error.getLineContents().trim().take_front(120).str(), LLVM_VERSION_STRING));
}

// Old Triton marks its kernels for NVPTX whatever the target, and the parser takes that literally.
void RestoreKernels(llvm::Module& module) {
  if (module.getNamedMetadata("nvvm.annotations") == nullptr) return;
  for (llvm::Function& function : module) {
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel) {
      function.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    }
  }
}

}  // namespace

absl::StatusOr<ParsedModule> ParseModule(std::string_view content, const v1::Options& options,
                                         llvm::LLVMContext& context) {
  RETURN_IF_ERROR(CheckFileKind(content));
  const std::string& triple = options.mtriple();
  const llvm::Triple forced(triple.empty() ? "" : llvm::Triple::normalize(triple));
  const bool has_march = !llvm::codegen::getMArch().empty();
  if (has_march && !options.as_llc()) {
    return Invalid("--llc-option -march is refused: pass --mtriple");
  }
  if (!has_march) RETURN_IF_ERROR(CheckTriple(forced, /*from_option=*/true));

  absl::Status own_triple;
  auto layout = [&](llvm::StringRef named, llvm::StringRef) -> std::optional<std::string> {
    if (triple.empty() && !has_march) {
      own_triple = CheckTriple(llvm::Triple(named), /*from_option=*/false);
    }
    return AmdgcnDataLayout();
  };

  const bool is_bitcode = llvm::identify_magic(content) == llvm::file_magic::bitcode;
  const std::string text = is_bitcode ? "" : CleanText(content);
  const llvm::MemoryBufferRef buffer(is_bitcode ? content : std::string_view(text), "module");
  if (is_bitcode) RETURN_IF_ERROR(CheckProducer(buffer));

  ParsedModule parsed;
  llvm::SMDiagnostic error;
  if (IsMachineIr(text)) {
    parsed.machine_parser =
        llvm::createMIRParser(llvm::MemoryBuffer::getMemBufferCopy(text, "module"), context);
    parsed.module = parsed.machine_parser->parseIRModule(layout);
  } else {
    parsed.module = llvm::parseIR(buffer, error, context, llvm::ParserCallbacks(layout));
  }
  RETURN_IF_ERROR(own_triple);
  if (parsed.module == nullptr) {
    if (parsed.machine_parser != nullptr) return Invalid("the machine IR is not valid");
    if (!is_bitcode) return DescribeSyntaxError(error, text);
    return Invalid("the bitcode is damaged, or comes from an incompatible LLVM: " +
                   error.getMessage().str());
  }
  if (!triple.empty()) SetTriple(*parsed.module, forced);
  if (!options.as_llc()) RestoreKernels(*parsed.module);
  return parsed;
}

absl::Status VerifyModule(llvm::Module& module) {
  unsigned version = llvm::getDebugMetadataVersionFromModule(module);
  if (version != llvm::DEBUG_METADATA_VERSION && llvm::StripDebugInfo(module)) {
    module.getContext().diagnose(llvm::DiagnosticInfoDebugMetadataVersion(module, version));
  }
  std::string complaints;
  llvm::raw_string_ostream out(complaints);
  bool broken_debug_info = false;
  if (llvm::verifyModule(module, &out, &broken_debug_info)) {
    auto [first, rest] = llvm::StringRef(complaints).split('\n');
    std::string quoted = (first + " " + rest.split('\n').first.trim()).str();
    quoted.resize(std::min(quoted.size(), kMaxQuotedBytes));
    if (first.contains_insensitive("intrinsic")) return Invalid(Incompatible(quoted));
    return Invalid("the IR is not valid: " + quoted);
  }
  if (broken_debug_info) {
    module.getContext().diagnose(llvm::DiagnosticInfoIgnoringInvalidDebugMetadata(module));
    llvm::StripDebugInfo(module);
  }
  return absl::OkStatus();
}

}  // namespace lanewise
