#include "proto/locations.h"

namespace lanewise {
namespace {

void Resolve(const engine::LineTable& table, const engine::LineTable::Sites& sites,
             google::protobuf::Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (&type == v1::Location::descriptor()) {
    auto& location = static_cast<v1::Location&>(message);
    if (location.site() == 0) return;
    const int entry = location.site() - 1;
    location.set_file(table.files().at(sites.files().at(entry)));
    location.set_line(sites.lines().at(entry));
    location.set_column(sites.columns().at(entry));
    location.clear_site();
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = type.field(i);
    if (field->message_type() == nullptr) continue;
    if (field->is_repeated()) {
      for (int j = 0, size = reflection.FieldSize(message, field); j < size; ++j) {
        Resolve(table, sites, *reflection.MutableRepeatedMessage(&message, field, j));
      }
    } else if (reflection.HasField(message, field)) {
      Resolve(table, sites, *reflection.MutableMessage(&message, field));
    }
  }
}

}  // namespace

void ResolveSites(const engine::LineTable& table, int index, v1::FunctionResult& result) {
  const engine::LineTable::Sites& sites = table.functions().at(index);
  if (!sites.lines().empty()) Resolve(table, sites, result);
}

}  // namespace lanewise
