#include "worker/codegen/input_file.h"

#include "absl/strings/str_replace.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/ConvertUTF.h"

namespace lanewise {

std::string CleanText(llvm::StringRef bytes) {
  std::string converted;
  llvm::ArrayRef<char> units(bytes.data(), bytes.size());
  if (llvm::hasUTF16ByteOrderMark(units) && llvm::convertUTF16ToUTF8String(units, converted)) {
    bytes = converted;
  }
  bytes.consume_front("\xEF\xBB\xBF");
  return absl::StrReplaceAll({bytes.data(), bytes.size()}, {{"\r\n", "\n"}});
}

// Machine IR is YAML, whose documents open with three dashes. No line of IR does.
bool IsMachineIr(llvm::StringRef text) {
  while (!text.empty()) {
    auto [line, rest] = text.split('\n');
    if (!line.trim().empty() && !line.ltrim().starts_with("#")) return line.starts_with("---");
    text = rest;
  }
  return false;
}

absl::Status CheckFileKind(llvm::StringRef content) {
  if (content.trim().empty()) return absl::InvalidArgumentError("the file is empty");
  switch (llvm::identify_magic(content)) {
    case llvm::file_magic::offload_binary:
    case llvm::file_magic::offload_bundle:
    case llvm::file_magic::offload_bundle_compressed:
      return absl::InvalidArgumentError(
          "the file is an offload bundle, not IR: compile for one GPU with "
          "--offload-device-only --no-gpu-bundle-output -emit-llvm");
    case llvm::file_magic::elf_relocatable:
    case llvm::file_magic::elf_executable:
    case llvm::file_magic::elf_shared_object:
    case llvm::file_magic::archive:
      return absl::InvalidArgumentError(
          "the file is compiled code, not IR: compile its source with -emit-llvm");
    default:
      return absl::OkStatus();
  }
}

}  // namespace lanewise
