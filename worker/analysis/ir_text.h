// The text of instructions, without what depends on the rest of the module.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Function;
class ModuleSlotTracker;
class Value;
}  // namespace llvm

namespace lanewise {

// The arguments and then the instructions of `function`, each on one line.
std::vector<std::string> PrintValues(const llvm::Function& function,
                                     llvm::ModuleSlotTracker& slots);

// "%name" or "@name", with quotes if it needs them. `value` must have a name.
std::string PrintName(const llvm::Value& value);

// Drops from a printed instruction its metadata attachments, its attribute group, and the numbers
// of metadata and unnamed globals. The result is valid UTF-8.
std::string WithoutModuleNumbers(std::string_view instruction);

}  // namespace lanewise
