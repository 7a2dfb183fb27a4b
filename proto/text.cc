#include "proto/text.h"

#include "absl/strings/str_format.h"
#include "google/protobuf/stubs/common.h"

namespace lanewise {

std::string ValidText(std::string_view bytes) {
  std::string text;
  while (true) {
    size_t valid =
        google::protobuf::internal::UTF8SpnStructurallyValid({bytes.data(), bytes.size()});
    text.append(bytes.substr(0, valid));
    if (valid == bytes.size()) return text;
    absl::StrAppendFormat(&text, "\\%02X", static_cast<unsigned char>(bytes[valid]));
    bytes.remove_prefix(valid + 1);
  }
}

std::string Count(size_t number, std::string_view noun) {
  return absl::StrFormat("%d %s%s", number, noun, number == 1 ? "" : "s");
}

}  // namespace lanewise
