#include "proto/text.h"

#include <fnmatch.h>

#include <algorithm>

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

std::vector<std::string_view> ShortNames(std::string_view demangled) {
  constexpr size_t kMaxPlaces = 16;  // More than a real name has.
  std::vector<size_t> starts = {0};
  std::vector<size_t> ends;
  // Qualifiers may follow the parameters, and then the symbol's suffix, as in "f() const (.1)".
  const std::string_view plain = demangled.substr(0, demangled.find(" (."));
  const std::string_view name = plain.substr(0, plain.rfind(')'));
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (c == '(' || c == '<') {
      if (depth++ == 0 && ends.size() < kMaxPlaces) ends.push_back(i);
    } else if (c == ')' || c == '>') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && (c == ' ' || name.substr(0, i + 1).ends_with("::"))) {
      if (starts.size() == kMaxPlaces) starts.pop_back();
      starts.push_back(i + 1);
      ends.clear();
    }
  }
  if (plain.size() < demangled.size()) ends.push_back(plain.size());
  ends.insert(ends.begin(), demangled.size());
  std::vector<std::string_view> names;
  for (size_t start : starts) {
    for (size_t end : ends) {
      if (start < end) names.push_back(demangled.substr(start, end - start));
    }
  }
  return names;
}

bool MatchesShortName(std::string_view pattern, std::string_view demangled) {
  const std::vector<std::string_view> names = ShortNames(demangled);
  const bool names_scope = pattern.find("::") != std::string_view::npos;
  return std::ranges::any_of(names, [&](std::string_view name) {
    const bool is_inner = name.data() != names.front().data() && name.data() != names.back().data();
    return (names_scope || !is_inner) && MatchesPattern(pattern, std::string(name));
  });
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
