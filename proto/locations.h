// These find a result's `Location` messages by reflection, so a new one needs no code.
#pragma once

#include "lanewise/v1/engine.pb.h"

namespace lanewise {

// Gives each location that has a site its file and line, from the entry for function `index`. A
// site that the table lacks gives no place.
void ResolveSites(const engine::LineTable& table, int index, v1::FunctionResult& result);

// For a result that is read without its module.
void ClearSites(v1::FunctionResult& result);

}  // namespace lanewise
