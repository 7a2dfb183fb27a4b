#include "worker/codegen/target.h"

#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/TargetParser.h"
#include "proto/notes.h"
#include "proto/status.h"
#include "proto/text.h"
#include "worker/codegen/llvm_compat.h"

namespace lanewise {
namespace {

using Features = std::vector<std::string>;  // Each is "+name" or "-name".

// A GPU and its features, as one party states them.
struct Claim {
  std::string who;
  std::string cpu;  // Empty if it names none.
  Features features;
};

template <typename... Arguments>
absl::Status Invalid(const absl::FormatSpec<Arguments...>& format, const Arguments&... arguments) {
  return absl::InvalidArgumentError(ValidText(absl::StrFormat(format, arguments...)));
}

Features SplitFeatures(const std::string& list) {
  Features features = absl::StrSplit(list, ',', absl::SkipEmpty());
  for (std::string& feature : features) {
    if (!feature.starts_with('+') && !feature.starts_with('-')) feature.insert(0, "+");
  }
  return features;
}

// Reads "gfx90a" or "gfx90a:sramecc-:xnack+".
absl::StatusOr<Claim> ParseTargetId(const std::string& who, const std::string& id) {
  std::vector<std::string> parts = absl::StrSplit(id, ':');
  Claim claim{.who = who, .cpu = parts.front()};
  unsigned supported = llvm::AMDGPU::getArchAttrAMDGCN(llvm::AMDGPU::parseArchAMDGCN(claim.cpu));
  for (const std::string& part : llvm::drop_begin(parts)) {
    std::string name = part.substr(0, part.size() - 1);
    if ((name != "xnack" && name != "sramecc") || (part.back() != '+' && part.back() != '-')) {
      return Invalid("%s names %s, but a target id is written like gfx90a:sramecc+:xnack-", who,
                     id);
    }
    unsigned needed = name == "xnack" ? llvm::AMDGPU::FEATURE_XNACK : llvm::AMDGPU::FEATURE_SRAMECC;
    if ((supported & needed) == 0) {
      return Invalid("%s names %s, but %s has no %s setting", who, id, claim.cpu, name);
    }
    claim.features.push_back(part.back() + name);
  }
  return claim;
}

// The distinct claims of the module's functions.
std::vector<Claim> ModuleClaims(const llvm::Module& module) {
  std::vector<Claim> claims;
  std::set<std::pair<llvm::StringRef, llvm::StringRef>> seen;
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    llvm::StringRef cpu = function.getFnAttribute("target-cpu").getValueAsString();
    llvm::StringRef features = function.getFnAttribute("target-features").getValueAsString();
    if (!seen.emplace(cpu, features).second) continue;
    claims.push_back({.who = "@" + function.getName().str(),
                      .cpu = cpu.str(),
                      .features = SplitFeatures(features.str())});
  }
  return claims;
}

absl::StatusOr<Claim> SidecarClaim(const v1::Sidecar& sidecar) {
  ASSIGN_OR_RETURN(Claim claim, ParseTargetId(sidecar.file(), sidecar.gpu()));
  if (sidecar.wave_size() == 0) return claim;
  bool has_wave32 = (llvm::AMDGPU::getArchAttrAMDGCN(llvm::AMDGPU::parseArchAMDGCN(claim.cpu)) &
                     llvm::AMDGPU::FEATURE_WAVE32) != 0;
  if (sidecar.wave_size() != 64 && (sidecar.wave_size() != 32 || !has_wave32)) {
    return Invalid("%s gives a wave size of %d, which %s does not have", sidecar.file(),
                   sidecar.wave_size(), claim.cpu);
  }
  if (has_wave32)
    claim.features.push_back(absl::StrFormat("+wavefrontsize%d", sidecar.wave_size()));
  return claim;
}

// Whether two features cannot both hold. Other features may be overridden, as in llc, but these
// are part of the interface that the module was built against.
bool Contradict(const std::string& a, const std::string& b) {
  bool is_wave_size = a.starts_with("+wavefrontsize") && b.starts_with("+wavefrontsize");
  if (is_wave_size) return a != b;
  std::string name = a.substr(1);
  return a[0] != b[0] && name == b.substr(1) &&
         (name == "xnack" || name == "sramecc" || name.starts_with("wavefrontsize"));
}

// Adds `claim` to `chosen`, which must agree with it.
absl::Status Reconcile(Claim& chosen, const Claim& claim) {
  constexpr char kAdvice[] = "to compile for another target than the module's, pass --retarget";
  if (chosen.cpu.empty() && !claim.cpu.empty()) {
    chosen.who = claim.who;
    chosen.cpu = claim.cpu;
  }
  if (!claim.cpu.empty() &&
      llvm::AMDGPU::parseArchAMDGCN(claim.cpu) != llvm::AMDGPU::parseArchAMDGCN(chosen.cpu)) {
    return Invalid("%s names %s, but %s names %s: %s with --mcpu", chosen.who, chosen.cpu,
                   claim.who, claim.cpu, kAdvice);
  }
  for (const std::string& asked : chosen.features) {
    for (const std::string& stated : claim.features) {
      if (!Contradict(asked, stated)) continue;
      return Invalid("the options ask for %s, but %s has %s: %s", asked, claim.who, stated,
                     kAdvice);
    }
  }
  return absl::OkStatus();
}

// Returns what the module was built for, or nothing if that was `cpu` with no features.
std::string Retarget(llvm::Module& module, const std::vector<Claim>& claims,
                     const std::string& cpu) {
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
  std::string change;
  for (const Claim& claim : claims) {
    if (!claim.cpu.empty() && claim.cpu != cpu) return claim.cpu;
    if (!claim.features.empty()) change = "its own features";
  }
  return change;
}

void AssumeTriple(llvm::Module& module, v1::ModuleResult& result) {
  bool has_shader = llvm::any_of(module, [](const llvm::Function& function) {
    return IsEntryPoint(function) && !IsKernel(function);
  });
  const char* triple = has_shader ? "amdgcn-amd-amdpal" : "amdgcn-amd-amdhsa";
  SetTriple(module, llvm::Triple(triple));
  *result.add_notes() =
      MakeNote(v1::Note::KIND_ASSUMED_TRIPLE,
               absl::StrFormat("the module has no triple, so %s is assumed; --mtriple sets another",
                               triple));
}

absl::Status CheckFeatures(const llvm::MCSubtargetInfo& info, const Features& asked,
                           const std::vector<Claim>& claims, v1::ModuleResult& result) {
  auto known = [&](const std::string& feature) {
    return llvm::any_of(info.getAllProcessorFeatures(), [&](const llvm::SubtargetFeatureKV& entry) {
      return std::string_view(feature).substr(1) == entry.Key;
    });
  };
  for (const std::string& feature : asked) {
    if (known(feature)) continue;
    return Invalid("--mattr names %s, which LLVM %s does not know: see `llc -mtriple=amdgcn %s`",
                   feature, LLVM_VERSION_STRING, "-mattr=help");
  }
  std::set<std::string> unknown;
  for (const Claim& claim : claims) {
    llvm::copy_if(claim.features, std::inserter(unknown, unknown.end()), std::not_fn(known));
  }
  if (!unknown.empty()) {
    *result.add_notes() =
        MakeNote(v1::Note::KIND_WARNING,
                 absl::StrFormat("LLVM %s ignores features of the module that it does not know: %s",
                                 LLVM_VERSION_STRING, absl::StrJoin(unknown, ", ")));
  }
  return absl::OkStatus();
}

// Fills in the rest of `target`, whose triple, GPU and features are set.
std::unique_ptr<llvm::TargetMachine> MakeMachine(const llvm::Module& module,
                                                 const llvm::Target& backend,
                                                 const llvm::Triple& triple,
                                                 const v1::Options& options, v1::Target& target) {
  target.set_opt_level(options.has_opt_level() ? options.opt_level() : 3);
  target.set_global_isel(options.global_isel());
  *target.mutable_llc_options() = options.llc_options();
  target.set_llvm_version(LLVM_VERSION_STRING);
  target.set_as_llc(options.as_llc());
  target.set_variant(options.variant());
  std::unique_ptr<llvm::TargetMachine> machine = MakeTargetMachine(
      backend, triple, target.cpu(), absl::StrJoin(SplitFeatures(target.features()), ","),
      *llvm::CodeGenOpt::getLevel(target.opt_level()));
  if (!llvm::codegen::getExplicitCodeModel() && module.getCodeModel()) {
    machine->setCodeModel(*module.getCodeModel());
  }
  return machine;
}

absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> ResolveAsLlc(const llvm::Module& module,
                                                                  const v1::Options& options,
                                                                  v1::ModuleResult& result) {
  llvm::Triple triple = TripleOf(module);
  if (triple.str().empty()) triple = llvm::Triple(llvm::sys::getDefaultTargetTriple());
  std::string error;
  const llvm::Target* backend =
      llvm::TargetRegistry::lookupTarget(llvm::codegen::getMArch(), triple, error);
  if (backend == nullptr || !triple.isAMDGCN()) {
    return Invalid("llc would compile this for %s, not for amdgcn: pass --mtriple", triple.str());
  }
  if (!options.mcpu().empty() &&
      !MakeSubtargetInfo(*backend, triple)->isCPUStringValid(options.mcpu())) {
    *result.add_notes() =
        MakeNote(v1::Note::KIND_WARNING, absl::StrFormat("LLVM %s does not know %s, and ignores it",
                                                         LLVM_VERSION_STRING, options.mcpu()));
  }
  v1::Target& target = *result.mutable_target();
  target.set_triple(options.mtriple());
  target.set_cpu(options.mcpu());
  target.set_features(options.mattr());
  return MakeMachine(module, *backend, triple, options, target);
}

}  // namespace

absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> ResolveTarget(llvm::Module& module,
                                                                   const v1::Options& options,
                                                                   v1::ModuleResult& result) {
  if (options.as_llc()) {
    if (options.retarget()) return Invalid("--retarget does not go with --from-run-lines");
    return ResolveAsLlc(module, options, result);
  }
  ASSIGN_OR_RETURN(Claim chosen, ParseTargetId("--mcpu", options.mcpu()));
  llvm::append_range(chosen.features, SplitFeatures(options.mattr()));
  ASSIGN_OR_RETURN(const Claim sidecar, SidecarClaim(options.sidecar()));
  std::vector<Claim> claims = ModuleClaims(module);

  if (options.retarget()) {
    if (chosen.cpu.empty()) return Invalid("--retarget needs --mcpu");
    claims.push_back(sidecar);
    if (std::string old = Retarget(module, claims, chosen.cpu); !old.empty()) {
      *result.add_notes() = MakeNote(
          v1::Note::KIND_RETARGETED,
          absl::StrFormat("the module was built for %s and is retargeted; the front end's own "
                          "output for %s may differ",
                          old, chosen.cpu));
    }
    claims.clear();
  } else {
    RETURN_IF_ERROR(Reconcile(chosen, sidecar));
    for (const std::string& feature : sidecar.features) {
      if (!llvm::is_contained(chosen.features, feature)) chosen.features.push_back(feature);
    }
    for (const Claim& claim : claims) RETURN_IF_ERROR(Reconcile(chosen, claim));
  }
  if (chosen.cpu.empty()) {
    return Invalid("the module names no GPU: pass --mcpu (gfx942, gfx1100, …)");
  }
  if (llvm::AMDGPU::parseArchAMDGCN(chosen.cpu) == llvm::AMDGPU::GK_NONE) {
    return Invalid("%s names %s, which is not a GPU that LLVM %s knows (gfx942, gfx1100, …)",
                   chosen.who, chosen.cpu, LLVM_VERSION_STRING);
  }
  if (module.getTargetTriple().empty()) AssumeTriple(module, result);

  llvm::Triple triple = TripleOf(module);
  std::string unused;
  const llvm::Target& backend = *llvm::TargetRegistry::lookupTarget("", triple, unused);
  RETURN_IF_ERROR(
      CheckFeatures(*MakeSubtargetInfo(backend, triple), chosen.features, claims, result));

  // An empty attribute would make its function LLVM's generic GPU.
  for (llvm::Function& function : module) {
    if (function.getFnAttribute("target-cpu").getValueAsString().empty()) {
      function.removeFnAttr("target-cpu");
    }
  }
  v1::Target& target = *result.mutable_target();
  target.set_triple(ValidText(triple.str()));
  target.set_cpu(chosen.cpu);
  target.set_features(absl::StrJoin(chosen.features, ","));
  return MakeMachine(module, backend, triple, options, target);
}

}  // namespace lanewise
