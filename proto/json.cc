#include "proto/json.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/wrappers.pb.h"

namespace lanewise {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void AppendByLibrary(const Message& message, std::string& out) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  (void)google::protobuf::util::MessageToJsonString(message, &json, options);
  out += json;
}

template <typename Wrapper, typename Value>
void AppendWrapped(const Value& value, std::string& out) {
  Wrapper wrapper;
  wrapper.set_value(value);
  AppendByLibrary(wrapper, out);
}

void AppendString(const std::string& text, std::string& out) {
  const size_t start = out.size();
  out += '"';
  for (const char c : text) {
    if (c == '\n') {
      out += "\\n";
    } else if (c == '\t') {
      out += "\\t";
    } else if (absl::ascii_isprint(c)) {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    } else {
      out.resize(start);
      return AppendWrapped<google::protobuf::StringValue>(text, out);
    }
  }
  out += '"';
}

void AppendMessage(const Message& message, std::string& out);

// `index` is ignored unless the field is repeated.
void AppendValue(const Message& message, const FieldDescriptor* field, int index,
                 std::string& out) {
  const google::protobuf::Reflection& from = *message.GetReflection();
#define VALUE(Type)                                                     \
  (field->is_repeated() ? from.GetRepeated##Type(message, field, index) \
                        : from.Get##Type(message, field))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return absl::StrAppend(&out, VALUE(Int32));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrAppend(&out, VALUE(UInt32));
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrAppend(&out, "\"", VALUE(Int64), "\"");
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrAppend(&out, "\"", VALUE(UInt64), "\"");
    case FieldDescriptor::CPPTYPE_BOOL:
      return absl::StrAppend(&out, VALUE(Bool) ? "true" : "false");
    case FieldDescriptor::CPPTYPE_FLOAT:
      return AppendWrapped<google::protobuf::FloatValue>(VALUE(Float), out);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return AppendWrapped<google::protobuf::DoubleValue>(VALUE(Double), out);
    case FieldDescriptor::CPPTYPE_ENUM: {
      const int number = VALUE(EnumValue);
      const auto* known = field->enum_type()->FindValueByNumber(number);
      return known != nullptr ? AppendString(known->name(), out) : absl::StrAppend(&out, number);
    }
    case FieldDescriptor::CPPTYPE_STRING:
      return AppendString(field->type() == FieldDescriptor::TYPE_BYTES
                              ? absl::Base64Escape(VALUE(String))
                              : VALUE(String),
                          out);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AppendMessage(VALUE(Message), out);
  }
#undef VALUE
}

bool IsPlain(const google::protobuf::Descriptor& type) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->is_map()) return false;
  }
  return type.well_known_type() == google::protobuf::Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
}

// Protobuf 3.21's own printer would add a quarter to a run from an empty cache, so it gets only
// what is rare in a report.
void AppendMessage(const Message& message, std::string& out) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const google::protobuf::Reflection& from = *message.GetReflection();
  if (!IsPlain(type)) return AppendByLibrary(message, out);
  out += '{';
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (field->has_presence() && !from.HasField(message, field)) continue;
    absl::StrAppend(&out, out.back() == '{' ? "\"" : ",\"", field->name(), "\":");
    if (!field->is_repeated()) {
      AppendValue(message, field, 0, out);
      continue;
    }
    out += '[';
    for (int index = 0, size = from.FieldSize(message, field); index < size; ++index) {
      if (index > 0) out += ',';
      AppendValue(message, field, index, out);
    }
    out += ']';
  }
  out += '}';
}

}  // namespace

std::string ToJson(const Message& message) {
  std::string json;
  AppendMessage(message, json);
  return json;
}

}  // namespace lanewise
