#include "worker/codegen/llvm_setup.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/LinkAllCodegenComponents.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "proto/llc_options.h"
#include "proto/status.h"

namespace lanewise {
namespace {

absl::Status CheckOption(const std::string& option) {
  auto refuse = [&](std::string_view reason) {
    return absl::InvalidArgumentError(
        absl::StrFormat("--llc-option %s is refused: %s", option, std::string(reason)));
  };
  if (!option.starts_with('-')) return refuse("write each option as -name or -name=value");
  const std::string_view name = LlcOptionName(option);
  if (std::optional<std::string_view> reason = LlcOptionRefusal(name)) return refuse(*reason);
  auto found = llvm::cl::getRegisteredOptions().find(name);
  if (found == llvm::cl::getRegisteredOptions().end()) {
    return refuse("LLVM's code generator has no such option");
  }
  if (found->second->getValueExpectedFlag() == llvm::cl::ValueRequired &&
      option.find('=') == std::string::npos) {
    return refuse("it needs a value, as in -name=value");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetUpLlvm(const engine::Setup& setup) {
  static const llvm::codegen::RegisterCodeGenFlags flags;
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  llvm::PassRegistry& registry = *llvm::PassRegistry::getPassRegistry();
  llvm::initializeCore(registry);
  llvm::initializeCodeGen(registry);
  llvm::initializeScalarOpts(registry);
  llvm::initializeTransformUtils(registry);
  llvm::initializeVectorization(registry);

  // The parser's own upgrade of debug information aborts on invalid IR; see module_reader.cc.
  std::vector<const char*> arguments = {"llc", "-disable-auto-upgrade-debug-info"};
  if (setup.global_isel()) arguments.push_back("-global-isel");
  for (const std::string& option : setup.llc_options()) {
    RETURN_IF_ERROR(CheckOption(option));
    arguments.push_back(option.c_str());
  }
  if (llvm::cl::ParseCommandLineOptions(arguments.size(), arguments.data(), "", &llvm::nulls())) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrFormat("LLVM rejects a value in --llc-option %s",
                                                    llvm::join(setup.llc_options(), " ")));
}

bool ActsPerFunction(std::string_view llc_option) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"amdgpu-sched-strategy", "denormal-fp-math", "denormal-fp-math-f32", "fp-contract",
       "global-isel-abort", "march", "verify-machineinstrs"});
  return llvm::is_contained(kNames, LlcOptionName(llc_option));
}

}  // namespace lanewise
