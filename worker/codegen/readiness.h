// Recognises IR that the optimiser or the linker has not finished with. It compiles, but its
// figures can be far from those of the code that ships.
#pragma once

#include <span>

#include "lanewise/v1/report.pb.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace lanewise {

struct FunctionNode;

// Whether `function` is `optnone`, or keeps a plain variable in memory.
bool LooksUnoptimized(const llvm::Function& function);

// Adds a note, with the command that makes the right file, for each way in which the reached
// functions are unfinished.
void NoteUnfinishedIr(std::span<const FunctionNode> graph, v1::ModuleResult& result);

}  // namespace lanewise
