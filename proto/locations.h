#pragma once

#include "lanewise/v1/engine.pb.h"

namespace lanewise {

// Gives each `Location` in `result` that has a site its file and line, from the entry for function
// `index` in `table`. It finds them by reflection, so a message with a new location needs no code.
void ResolveSites(const engine::LineTable& table, int index, v1::FunctionResult& result);

}  // namespace lanewise
