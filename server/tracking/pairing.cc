#include "server/tracking/pairing.h"

#include <deque>
#include <functional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "server/tracking/identity.h"

namespace lanewise {
namespace {

using storage::RunModule;

// Variants of one module are named "NAME", "NAME#2" and so on, in an order that an edit can change.
std::string Family(const std::string& name) {
  const size_t mark = name.find_last_not_of("0123456789");
  return mark != std::string::npos && mark + 1 < name.size() && name[mark] == '#'
             ? name.substr(0, mark)
             : name;
}

std::string Requested(v1::Options options, const PairingRules& rules) {
  if (rules.across_toolchains) options.clear_toolchain();
  if (rules.across_selectors) options.clear_global_isel();
  options.clear_sidecar();
  options.clear_dynamic_lds_bytes();
  options.clear_function_identity();
  return options.SerializeAsString();
}

}  // namespace

std::vector<ModulePair> PairModules(std::span<const RunModule> before,
                                    std::span<const RunModule> after, PairingRules rules) {
  std::vector<ModulePair> pairs;
  for (const RunModule& module : after) pairs.push_back({.after = &module});
  std::vector<bool> taken(before.size());
  size_t left = std::min(before.size(), after.size());

  // Pairs, in order, the modules of a family that are still free and have the same key.
  auto pair_by = [&](const std::function<std::string(const RunModule&)>& key,
                     bool only_without_target = false) {
    if (left == 0) return;
    auto full_key = [&](const RunModule& module) {
      return std::pair(Family(module.name), key(module));
    };
    absl::flat_hash_map<std::pair<std::string, std::string>, std::deque<size_t>> free;
    for (size_t i = 0; i < before.size(); ++i) {
      if (!taken[i]) free[full_key(before[i])].push_back(i);
    }
    for (ModulePair& pair : pairs) {
      auto found = pair.before == nullptr ? free.find(full_key(*pair.after)) : free.end();
      if (found == free.end() || found->second.empty()) continue;
      const size_t i = found->second.front();
      if (only_without_target && !before[i].configuration.gpu.empty() &&
          !pair.after->configuration.gpu.empty()) {
        continue;
      }
      found->second.pop_front();
      pair.before = &before[i];
      taken[i] = true;
      --left;
    }
  };
  auto label = [&](const RunModule& module) {
    return LabelWithout(module.configuration, rules.across_toolchains, rules.across_selectors);
  };
  auto requested = [&](const RunModule& module) { return Requested(module.options, rules); };
  // An unchanged variant finds itself, and an edited one that with the same LDS.
  pair_by([&](const RunModule& module) { return absl::StrCat(module.source, " ", label(module)); });
  pair_by([&](const RunModule& module) {
    return absl::StrCat(module.options.sidecar().dynamic_lds_bytes(), " ", label(module));
  });
  pair_by(label);
  pair_by(requested, /*only_without_target=*/!rules.ignore_target);

  for (size_t i = 0; i < before.size(); ++i) {
    if (!taken[i]) pairs.push_back({.before = &before[i]});
  }
  return pairs;
}

}  // namespace lanewise
