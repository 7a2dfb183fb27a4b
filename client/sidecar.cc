#include "client/sidecar.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "client/files.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "proto/json.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

const Value& Field(const Struct& object, const std::string& name) {
  auto found = object.fields().find(name);
  return found == object.fields().end() ? Value::default_instance() : found->second;
}

bool IsPresent(const Value& value) {
  return value.kind_case() != Value::KIND_NOT_SET && !value.has_null_value();
}

bool IsCount(const Value& value) {
  const double number = value.number_value();
  return value.has_number_value() && number >= 0 && number <= UINT32_MAX &&
         number == std::floor(number);
}

// Triton has written its target as an object, as a list, and as a bare "arch".
Struct Target(const Struct& metadata) {
  const Value& target = Field(metadata, "target");
  if (target.has_struct_value()) return target.struct_value();
  Struct object;
  for (int i = 0; const char* name : {"backend", "arch", "warp_size"}) {
    const auto& list = target.list_value().values();
    (*object.mutable_fields())[name] = i < list.size() ? list[i] : Field(metadata, name);
    ++i;
  }
  return object;
}

std::filesystem::path Beside(std::filesystem::path module) {
  return module.replace_extension(".json");
}

absl::StatusOr<Struct> ReadJson(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  Struct object;
  if (google::protobuf::util::JsonStringToMessage(
          std::string(absl::StripPrefix(text, "\xEF\xBB\xBF")), &object)
          .ok()) {
    return object;
  }
  return absl::InvalidArgumentError("it is not a JSON object in UTF-8");
}

}  // namespace

std::string SidecarValues(const std::filesystem::path& module, std::span<const std::string> keys) {
  const Struct metadata = ReadJson(Beside(module)).value_or(Struct());
  std::string list;
  for (const std::string& key : keys) {
    const Value& value = Field(metadata, key);
    if (!IsPresent(value)) continue;
    absl::StrAppend(&list, list.empty() ? "" : ",", key, "=",
                    value.has_string_value() ? value.string_value() : ToJson(value));
  }
  return list;
}

absl::StatusOr<std::optional<v1::Sidecar>> ReadSidecar(const std::filesystem::path& module) {
  const std::filesystem::path path = Beside(module);
  std::error_code ignored;
  if (path == module || !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const std::string name = ValidText(path.filename().string());
  auto invalid = [&](std::string_view what) {
    return absl::InvalidArgumentError(absl::StrFormat("%s, beside it: %s", name, what));
  };

  // Beside other IR it may be anything, such as clang's time trace.
  const bool is_tritons = module.extension() == ".llir";
  if (!is_tritons && std::filesystem::file_size(path, ignored) > (64 << 10)) return std::nullopt;
  const absl::StatusOr<Struct> parsed = ReadJson(path);
  if (!parsed.ok() && !is_tritons) return std::nullopt;
  if (!parsed.ok()) return invalid(std::string(parsed.status().message()));

  const Struct& metadata = *parsed;
  const Struct target = Target(metadata);
  const Value& shared = Field(metadata, "shared");
  const Value& wave_size = Field(target, "warp_size");
  const std::string& backend = Field(target, "backend").string_value();
  if (!IsPresent(shared) && backend.empty() && !is_tritons) return std::nullopt;
  if (!backend.empty() && backend != "hip") {
    return invalid(
        absl::StrFormat("the kernel is for Triton's %s backend, not for an AMD GPU", backend));
  }
  if (IsPresent(shared) && !IsCount(shared)) return invalid("\"shared\" is not a number of bytes");
  if (IsPresent(wave_size) && !IsCount(wave_size)) return invalid("\"warp_size\" is not a number");

  v1::Sidecar sidecar;
  sidecar.set_file(name);
  sidecar.set_gpu(Field(target, "arch").string_value());
  sidecar.set_wave_size(wave_size.number_value());
  if (IsPresent(shared)) sidecar.set_dynamic_lds_bytes(shared.number_value());
  return sidecar;
}

}  // namespace lanewise
