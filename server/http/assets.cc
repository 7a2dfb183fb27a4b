#include "server/http/assets.h"

// Defines `name` as the content of a file that server/dashboard/bundle.js writes. The pages of the
// program that hold it are not read until it is asked for.
#define LANEWISE_EMBED(name, file)                                           \
  asm(".pushsection .rodata\n"                                               \
      "lanewise_" #name "_begin: .incbin \"" LANEWISE_DASHBOARD_DIR "/" file \
      "\"\n"                                                                 \
      "lanewise_" #name                                                      \
      "_end:\n"                                                              \
      ".popsection");                                                        \
  extern "C" const char lanewise_##name##_begin[], lanewise_##name##_end[];  \
  static std::string_view name() { return {lanewise_##name##_begin, lanewise_##name##_end}; }

LANEWISE_EMBED(Page, "index.html")
LANEWISE_EMBED(Script, "app.js")
LANEWISE_EMBED(Style, "app.css")
LANEWISE_EMBED(LayoutWorker, "layout.js")
LANEWISE_EMBED(Icon, "icon.svg")
LANEWISE_EMBED(Licenses, "licenses.txt")
LANEWISE_EMBED(TextFont, "inter-latin-wght-normal.woff2")
LANEWISE_EMBED(CodeFont, "jetbrains-mono-latin-wght-normal.woff2")

namespace lanewise::http {

std::optional<Asset> FindAsset(std::string_view path) {
  constexpr std::string_view kScript = "text/javascript; charset=utf-8";
  if (path == "/") return Asset{"text/html; charset=utf-8", Page()};
  if (path == "/app.js") return Asset{kScript, Script()};
  if (path == "/app.css") return Asset{"text/css; charset=utf-8", Style()};
  if (path == "/layout.js") return Asset{kScript, LayoutWorker()};
  if (path == "/icon.svg") return Asset{"image/svg+xml", Icon()};
  if (path == "/licenses.txt") return Asset{"text/plain; charset=utf-8", Licenses()};
  if (path == "/inter-latin-wght-normal.woff2") return Asset{"font/woff2", TextFont()};
  if (path == "/jetbrains-mono-latin-wght-normal.woff2") return Asset{"font/woff2", CodeFont()};
  return std::nullopt;
}

}  // namespace lanewise::http
