#include "server/tracking/identity.h"

#include <re2/re2.h>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "proto/rewrite.h"

namespace lanewise {
namespace {

constexpr char kGlobalIsel[] = " -global-isel";

std::string StableSymbol(std::string symbol) {
  // From HIP's internal kernels and statics, ThinLTO, and -funique-internal-linkage-names.
  static const LazyRE2 kUnstable = {R"(\.(intern|static|anon|llvm|__uniq)\.[0-9a-fA-F]+\b)"};
  if (symbol.find('.') != std::string::npos) RE2::GlobalReplace(&symbol, *kUnstable, "");
  return symbol;
}

}  // namespace

storage::Configuration ConfigurationOf(const v1::ModuleResult& module, const v1::Options& options) {
  v1::Target target = module.target();
  if (!module.has_target()) {
    target.set_triple(options.mtriple());
    target.set_cpu(options.mcpu());
    target.set_features(options.mattr());
    target.set_opt_level(options.has_opt_level() ? options.opt_level() : 3);
    target.set_global_isel(options.global_isel());
    *target.mutable_llc_options() = options.llc_options();
  }
  // With `as_llc` the options alone settle the target, and llc's own default GPU has no name.
  const std::string gpu = !module.has_target() && !options.as_llc() ? ""
                          : target.cpu().empty()                    ? "default"
                                                                    : target.cpu();
  std::string label = absl::StrCat(gpu.empty() ? options.mcpu() + "?" : gpu, " ",
                                   options.toolchain(), target.global_isel() ? kGlobalIsel : "");
  if (target.opt_level() != 3) absl::StrAppend(&label, " -O", target.opt_level());
  if (!target.features().empty()) absl::StrAppend(&label, " -mattr=", target.features());
  if (!target.triple().empty() && (options.as_llc() || target.triple() != "amdgcn-amd-amdhsa")) {
    absl::StrAppend(&label, " -mtriple=", target.triple());
  }
  for (const std::string& option : target.llc_options()) absl::StrAppend(&label, " ", option);
  if (!options.variant().empty()) absl::StrAppend(&label, " [", options.variant(), "]");
  return {.label = label,
          .gpu = gpu,
          .toolchain = options.toolchain(),
          .global_isel = target.global_isel()};
}

bool MayBeSame(const storage::Configuration& a, const storage::Configuration& b) {
  if (!a.gpu.empty() && !b.gpu.empty()) return a.label == b.label;
  // The label starts with the GPU or, failing that, with what was asked for.
  const std::string first = a.label.substr(0, a.label.find_first_of(" ?:"));
  const std::string second = b.label.substr(0, b.label.find_first_of(" ?:"));
  return a.toolchain == b.toolchain && a.global_isel == b.global_isel &&
         (first.empty() || second.empty() || first == second);
}

std::string LabelWithout(const storage::Configuration& configuration, bool toolchain,
                         bool selector) {
  std::string label = configuration.label;
  const size_t start = label.find(" " + configuration.toolchain);
  const size_t length = 1 + configuration.toolchain.size();
  if (selector && configuration.global_isel)
    label.erase(start + length, std::size(kGlobalIsel) - 1);
  if (toolchain) label.erase(start, length);
  return label;
}

std::string IdentityOf(const std::string& symbol) {
  return StableSymbol(symbol.starts_with('@') ? symbol.substr(1) : symbol);
}

std::vector<std::string> FunctionIdentities(const v1::ModuleResult& module,
                                            const v1::Options& options) {
  const Rewriter rewriter(options.function_identity());
  absl::flat_hash_map<std::string, int> uses;
  std::vector<std::string> identities;
  for (const v1::FunctionResult& function : module.functions()) {
    const std::string base = rewriter.Apply(StableSymbol(function.name()));
    std::string identity = base;
    for (int number = ++uses[base]; number > 1; number = ++uses[base]) {
      identity = absl::StrCat(base, "#", number);
      if (uses.try_emplace(identity, 1).second) break;
    }
    identities.push_back(std::move(identity));
  }
  return identities;
}

}  // namespace lanewise
