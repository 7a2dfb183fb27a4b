// A function's result has a summary, which every report reads, and bulky fields, which few do.
#pragma once

#include <string>

#include "lanewise/v1/report.pb.h"

namespace lanewise {

// Removes the bulky fields from `result` and returns them as a serialised `FunctionResult`.
// Merging that into the summary gives the whole again.
std::string TakeBulkyFields(v1::FunctionResult& result);

}  // namespace lanewise
