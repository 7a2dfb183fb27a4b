// Counts the instructions of an ISA listing by class. It goes by mnemonic, so inline assembly
// counts like the rest.
#pragma once

#include <string_view>

#include "lanewise/v1/metrics.pb.h"

namespace lanewise {

void CountInstructions(std::string_view isa, v1::Metrics& metrics);

}  // namespace lanewise
