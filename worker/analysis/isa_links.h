// Traces instructions through codegen, by giving each a debug location of its own.
//
// The line of such a location stands for a node of the input, and is far beyond any real line.
// Passes carry locations to the instructions that they make, and the assembly has them in .loc
// directives. Locations can change the code, so these links hold only for the compilation that had
// them.
#pragma once

#include <cstdint>

#include "worker/analysis/control_flow.h"

namespace llvm {
class DILocation;
class Function;
}  // namespace llvm

namespace lanewise {

class IrSnapshot;
class Sites;

inline uint32_t LinkOfInput(NodeId id) { return id + 1; }

// The link that a line or a location stands for, or 0.
uint32_t LinkOfLine(uint32_t line);
uint32_t LinkOf(const llvm::DILocation* location);

// Replaces the location of every instruction. `sites` goes on giving the real ones.
void PlantLinks(llvm::Function& function, const IrSnapshot& input, Sites& sites);

// LLVM has just replaced a kernel's arguments with loads, and given those the location of the
// first instruction. Links them to the arguments.
void RelinkArguments(const llvm::Function& function, const IrSnapshot& input);

}  // namespace lanewise
