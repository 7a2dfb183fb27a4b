#include "client/config.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/files.h"
#include "client/toml.h"
#include "proto/rewrite.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::Status Invalid(const toml::source_region& where, const std::string& what) {
  return absl::InvalidArgumentError(
      ValidText(absl::StrFormat("line %d: %s", where.begin.line, what)));
}

absl::Status ReadTable(const toml::table& table, Message& message);

// Sets a field, or adds to it if it is repeated.
absl::Status ReadValue(const toml::node& node, const FieldDescriptor* field, Message& message) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool add = field->is_repeated();
  auto expected = [&](const char* what) {
    return Invalid(node.source(), field->name() + " must be " + what);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (!node.is_table()) return expected("a table");
      return ReadTable(*node.as_table(), add ? *fields.AddMessage(&message, field)
                                             : *fields.MutableMessage(&message, field));
    case FieldDescriptor::CPPTYPE_STRING:
      if (!node.is_string()) return expected("a string in quotes");
      add ? fields.AddString(&message, field, node.as_string()->get())
          : fields.SetString(&message, field, node.as_string()->get());
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      if (!node.is_boolean()) return expected("true or false");
      fields.SetBool(&message, field, node.as_boolean()->get());
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      if (!node.is_number()) return expected("a number");
      fields.SetDouble(&message, field, node.value_or(0.0));
      break;
    default:
      if (!node.is_integer() || !std::in_range<uint32_t>(node.as_integer()->get()))
        return expected("a whole number, from 0");
      add ? fields.AddUInt32(&message, field, node.as_integer()->get())
          : fields.SetUInt32(&message, field, node.as_integer()->get());
  }
  return absl::OkStatus();
}

absl::Status ReadTable(const toml::table& table, Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (const auto& [key, node] : table) {
    const FieldDescriptor* field = type.FindFieldByName(std::string(key.str()));
    if (field == nullptr) {
      std::vector<std::string> names(type.field_count());
      for (int i = 0; i < type.field_count(); ++i) names[i] = type.field(i)->name();
      return Invalid(key.source(), absl::StrFormat("there is no key \"%s\" here; there are %s",
                                                   key.str(), absl::StrJoin(names, ", ")));
    }
    // A list of one may be written as its element.
    if (!field->is_repeated() || !node.is_array()) {
      RETURN_IF_ERROR(ReadValue(node, field, message));
      continue;
    }
    for (const toml::node& element : *node.as_array())
      RETURN_IF_ERROR(ReadValue(element, field, message));
  }
  return absl::OkStatus();
}

}  // namespace

std::filesystem::path FindConfig(const std::filesystem::path& directory) {
  std::error_code error;
  for (std::filesystem::path at = std::filesystem::canonical(directory, error); !at.empty();
       at = at.parent_path()) {
    if (std::filesystem::exists(at / "lanewise.toml", error)) return at / "lanewise.toml";
    if (at == at.root_path() || std::filesystem::exists(at / ".git", error)) break;
  }
  return {};
}

absl::StatusOr<v1::Config> ParseConfig(std::string_view toml) {
  v1::Config config;
  try {
    RETURN_IF_ERROR(ReadTable(toml::parse(toml), config));
  } catch (const toml::parse_error& error) {
    return Invalid(error.source(), std::string(error.description()));
  }
  RETURN_IF_ERROR(Rewriter(config.identity().modules()).status());
  RETURN_IF_ERROR(Rewriter(config.identity().functions()).status());
  if (!config.matrix().match().empty() ||
      std::ranges::any_of(config.path(), [](const auto& path) { return path.match().empty(); })) {
    return absl::InvalidArgumentError("each [[path]] needs a match, and [matrix] takes none");
  }
  return config;
}

absl::StatusOr<v1::Config> ReadConfig(const std::filesystem::path& file) {
  const absl::StatusOr<std::string> text = ReadFile(file);
  absl::StatusOr<v1::Config> config = text.ok() ? ParseConfig(*text) : text.status();
  if (config.ok()) return config;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: %s", file.string(), config.status().message()));
}

}  // namespace lanewise
