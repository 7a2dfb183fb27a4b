#include "proto/text.h"

#include <fnmatch.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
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

bool MatchesPattern(std::string_view pattern, const std::string& text) {
  const std::string escaped = absl::StrReplaceAll(std::string(pattern), {{"[", "[[]"}});
  return fnmatch(escaped.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

std::string PercentEncoded(std::string_view text, std::string_view except) {
  std::string out;
  for (const unsigned char c : text) {
    const bool plain = absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
                       except.find(c) != std::string_view::npos;
    plain ? out.push_back(c) : void(absl::StrAppendFormat(&out, "%%%02X", c));
  }
  return out;
}

std::string Count(size_t number, std::string_view noun) {
  return absl::StrFormat("%d %s%s", number, noun, number == 1 ? "" : "s");
}

}  // namespace lanewise
