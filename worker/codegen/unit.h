// Cuts a module down to the functions of one task.
#pragma once

#include <cstdint>
#include <span>

#include "worker/codegen/module_graph.h"

namespace lanewise {

// Deletes the bodies of all functions but `kept`, which must include their own callees. It works in
// place because a copy of a module has its uses in another order, and that changes the code.
void ReduceToUnit(std::span<const FunctionNode> graph, std::span<const uint32_t> kept);

}  // namespace lanewise
