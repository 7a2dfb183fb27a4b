#include "proto/llc_options.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/str_split.h"

namespace lanewise {
namespace {

// Each list of names here has patterns as for file names, with spaces between them.
constexpr char kPrinting[] =
    "print* view* dot* time* debug debug-only debug-pass* stats* save-stats* pass-remarks* "
    "*-print *-print-* *-dump *-dump-* *-view *-view-* asm-verbose asm-show-inst show-mc-* "
    "amdgpu-verify-hsa-metadata";

struct Refusal {
  const char* names;
  std::string_view reason;
};

constexpr std::string_view kCannotPrint = "an engine has nowhere to write what it prints";
constexpr auto kRefusals = std::to_array<Refusal>({
    {"mcpu mattr mtriple O O[0-9] global-isel filetype o",
     "Lanewise has an option of its own for that"},
    {"start-before start-after stop-before stop-after run-pass passes enable-new-pm",
     "the figures need llc's whole pipeline"},
    {kPrinting, kCannotPrint},
    {"h help* version debug* opt-bisect*", kCannotPrint},
    {"load* *-file *-path *-profile *basic-block-sections", "an engine cannot open files"},
    {"disable-auto-upgrade-debug-info", "Lanewise checks debug information itself"},
    {"compile-twice disable-simplify-libcalls disable-verify binutils-version no-integrated-as "
     "split-dwarf-output x I",
     "it belongs to the llc program, and not to the code generator"},
});

bool Matches(std::string_view name, const char* names) {
  const std::string terminated(name);
  for (absl::string_view pattern : absl::StrSplit(names, ' ')) {
    if (fnmatch(std::string(pattern).c_str(), terminated.c_str(), 0) == 0) return true;
  }
  return false;
}

}  // namespace

std::string_view LlcOptionName(std::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return option.substr(0, option.find('='));
}

bool LlcOptionOnlyPrints(std::string_view name) { return Matches(name, kPrinting); }

std::optional<std::string_view> LlcOptionRefusal(std::string_view name) {
  for (const Refusal& refusal : kRefusals) {
    if (Matches(name, refusal.names)) return refusal.reason;
  }
  return std::nullopt;
}

}  // namespace lanewise
