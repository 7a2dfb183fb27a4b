#pragma once

#include <string>

#include "google/protobuf/message.h"

namespace lanewise {

// Protobuf's JSON mapping on one line, with the proto's own field names and zero values printed.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace lanewise
