#include "worker/codegen/loaded_module.h"

#include "llvm/CodeGen/CommandFlags.h"
#include "proto/notes.h"
#include "proto/status.h"
#include "worker/codegen/hardware.h"
#include "worker/codegen/llvm_compat.h"
#include "worker/codegen/module_reader.h"
#include "worker/codegen/target.h"

namespace lanewise {
namespace {

// The parser of machine IR reports its errors as diagnostics.
absl::Status WithFirstError(const absl::Status& status, Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics.Take()) {
    if (!diagnostic.is_error) continue;
    return absl::InvalidArgumentError(std::string(status.message()) + ": " + diagnostic.message);
  }
  return status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LoadedModule>> LoadedModule::Load(std::string_view content,
                                                                 const v1::Options& options) {
  auto loaded = std::make_unique<LoadedModule>();
  loaded->options = options;
  auto diagnostics = std::make_unique<Diagnostics>();
  loaded->diagnostics = diagnostics.get();
  loaded->context.setDiagnosticHandler(std::move(diagnostics));

  absl::StatusOr<ParsedModule> parsed = ParseModule(content, options, loaded->context);
  if (!parsed.ok()) return WithFirstError(parsed.status(), *loaded->diagnostics);
  loaded->module = std::move(parsed->module);
  llvm::Module& module = *loaded->module;
  ASSIGN_OR_RETURN(loaded->machine, ResolveTarget(module, options, loaded->result));
  RETURN_IF_ERROR(VerifyModule(module));
  v1::Target& target = *loaded->result.mutable_target();
  llvm::codegen::setFunctionAttributes(target.cpu(), loaded->machine->getTargetFeatureString(),
                                       module);

  if (parsed->machine_parser != nullptr) {
    loaded->machine_functions = MakeMachineModuleInfo(*loaded->machine);
    if (parsed->machine_parser->parseMachineFunctions(module, *loaded->machine_functions)) {
      return WithFirstError(absl::InvalidArgumentError("the machine IR is not valid"),
                            *loaded->diagnostics);
    }
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) loaded->functions.push_back(&function);
  }
  if (!loaded->functions.empty()) {
    auto entry = llvm::find_if(loaded->functions, [](auto* f) { return IsEntryPoint(*f); });
    const llvm::Function& typical =
        entry == loaded->functions.end() ? *loaded->functions.front() : **entry;
    target.set_wave_size(Hardware::For(*loaded->machine, typical).wave_size);
  }
  for (const Diagnostic& diagnostic : loaded->diagnostics->Take()) {
    if (diagnostic.is_error) return absl::InvalidArgumentError(diagnostic.message);
    *loaded->result.add_notes() = MakeNote(v1::Note::KIND_WARNING, diagnostic.message);
  }
  return loaded;
}

}  // namespace lanewise
