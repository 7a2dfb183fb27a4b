#include "proto/locations.h"

#include <algorithm>
#include <utility>

namespace lanewise {
namespace {

void Resolve(const engine::LineTable& table, const engine::LineTable::Sites& sites,
             google::protobuf::Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (&type == v1::Location::descriptor()) {
    auto& location = static_cast<v1::Location&>(message);
    const size_t entry = location.site() - size_t{1};
    location.clear_site();
    const size_t entries = std::min({sites.files_size(), sites.lines_size(), sites.columns_size()});
    if (entry >= entries || std::cmp_greater_equal(sites.files(entry), table.files_size())) return;
    location.set_file(table.files(sites.files(entry)));
    location.set_line(sites.lines(entry));
    location.set_column(sites.columns(entry));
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

void ClearSites(v1::FunctionResult& result) { Resolve({}, {}, result); }

}  // namespace lanewise
