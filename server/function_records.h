// Turns what an engine said of functions into what the database stores.
#pragma once

#include <map>

#include "lanewise/v1/engine.pb.h"
#include "storage/results.h"

namespace lanewise {

using FunctionRecords = std::map<uint32_t, storage::FunctionRecord>;

// Joins and compresses each function's updates. The records have no keys.
FunctionRecords PackUpdates(const engine::Outcome& outcome);

}  // namespace lanewise
