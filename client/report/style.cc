#include "client/report/style.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace lanewise {
namespace {

std::string Escaped(std::string_view text, bool keep_layout) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too.
    const bool is_c1 = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (is_c1) {
      absl::StrAppendFormat(&out, "\\C2\\%02X", static_cast<unsigned char>(text[++i]));
    } else if (absl::ascii_iscntrl(byte) && (!keep_layout || (byte != '\n' && byte != '\t'))) {
      absl::StrAppendFormat(&out, "\\%02X", byte);
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace

std::string Style::Paint(Tone tone, std::string_view text) const {
  constexpr std::array kCodes = {"", "1", "2", "32", "33", "1;31"};
  std::string safe = Escaped(text, /*keep_layout=*/true);
  if (!color || tone == Tone::kPlain || text.empty()) return safe;
  return absl::StrCat("\x1b[", kCodes[static_cast<size_t>(tone)], "m", safe, "\x1b[0m");
}

std::string OneLine(std::string_view text) { return Escaped(text, /*keep_layout=*/false); }

std::string FileAndLine(const v1::Location& location) {
  return location.line() == 0 ? "" : absl::StrCat(OneLine(location.file()), ":", location.line());
}

}  // namespace lanewise
