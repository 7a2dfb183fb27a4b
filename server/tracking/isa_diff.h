#pragma once

#include <string_view>

#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

// Comments, which name IR blocks, never make lines differ.
google::protobuf::RepeatedPtrField<v1::DiffHunk> DiffIsa(std::string_view before,
                                                         std::string_view after,
                                                         bool ignore_registers,
                                                         size_t context_lines);

}  // namespace lanewise
