// Works out, without compiling anything, what there is to do in a module.
#pragma once

#include <string>
#include <string_view>

#include "lanewise/v1/engine.pb.h"
#include "worker/codegen/loaded_module.h"

namespace lanewise {

// `digest` identifies the module's bytes.
engine::Plan PlanModule(const LoadedModule& loaded, std::string_view digest);

// The name under which a function is reported: its symbol, or its number if it has none.
std::string ReportedName(const llvm::Function& function);

}  // namespace lanewise
