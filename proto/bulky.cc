#include "proto/bulky.h"

#include <vector>

namespace lanewise {

std::string TakeBulkyFields(v1::FunctionResult& result) {
  constexpr int kFirstBulkyField = 100;
  const google::protobuf::Reflection* reflection = v1::FunctionResult::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection->ListFields(result, &fields);
  std::erase_if(fields, [](const auto* field) { return field->number() < kFirstBulkyField; });
  v1::FunctionResult bulky;
  reflection->SwapFields(&result, &bulky, fields);
  return bulky.SerializeAsString();
}

}  // namespace lanewise
