#include "server/tracking/value_changes.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/tracking/sequence_diff.h"

namespace lanewise {
namespace {

using Values = google::protobuf::RepeatedPtrField<v1::Value>;
using ByName = absl::flat_hash_map<std::string, const v1::Value*>;

// Drops the digits from each %name in `text`.
std::string WithoutNumbering(const std::string& text) {
  std::string out;
  bool in_name = false;
  for (char c : text) {
    in_name = c == '%' || (in_name && (absl::ascii_isalnum(c) || c == '.' || c == '_'));
    if (!in_name || !absl::ascii_isdigit(c)) out += c;
  }
  return out;
}

bool IsReliable(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name.back());
}

// A load that loses its alignment or becomes volatile is still the same load.
size_t FineToken(const v1::Value& value) {
  if (IsReliable(value.name())) return std::hash<std::string>()(value.name());
  const std::string text = WithoutNumbering(value.text().substr(0, value.text().find(", align ")));
  return std::hash<std::string>()(absl::StrReplaceAll(text, {{"load volatile ", "load "}}));
}

// The opcode and the callee; all arguments are alike.
size_t CoarseToken(const v1::Value& value) {
  const std::string& text = value.text();
  if (value.block().empty()) return 0;
  const size_t equals = text.find(" = ");
  const size_t start = equals == std::string::npos ? 0 : equals + 3;
  const size_t callee = text.find('@');
  return std::hash<std::string>()(text.substr(start, text.find(' ', start) - start) +
                                  (callee != std::string::npos && text.find("call ") < callee
                                       ? text.substr(callee, text.find('(', callee) - callee)
                                       : ""));
}

std::vector<size_t> Tokens(std::span<const v1::Value* const> values,
                           size_t (*token)(const v1::Value&)) {
  std::vector<size_t> tokens;
  tokens.reserve(values.size());
  for (const v1::Value* value : values) tokens.push_back(token(*value));
  return tokens;
}

ByName Index(const Values& values) {
  ByName index;
  for (const v1::Value& value : values) index.emplace(value.name(), &value);
  return index;
}

ByName Align(const Values& before, const Values& after) {
  const ByName old_names = Index(before);
  const ByName new_names = Index(after);
  const std::vector<const v1::Value*> a(before.pointer_begin(), before.pointer_end());
  const std::vector<const v1::Value*> b(after.pointer_begin(), after.pointer_end());
  auto keeps_name = [](const v1::Value* value, const ByName& other) {
    return IsReliable(value->name()) && other.contains(value->name());
  };
  ByName earlier;
  for (const v1::Value* value : b) {
    if (keeps_name(value, old_names)) earlier[value->name()] = old_names.at(value->name());
  }
  auto anchors = CommonSubsequence(Tokens(a, FineToken), Tokens(b, FineToken));
  anchors.emplace_back(a.size(), b.size());
  for (size_t i = 0, j = 0; auto [anchor_a, anchor_b] : anchors) {
    // Between two anchors, what was edited still has its opcode.
    std::vector<const v1::Value*> gap_a(a.begin() + i, a.begin() + anchor_a);
    std::vector<const v1::Value*> gap_b(b.begin() + j, b.begin() + anchor_b);
    std::erase_if(gap_a, [&](const v1::Value* value) { return keeps_name(value, new_names); });
    std::erase_if(gap_b, [&](const v1::Value* value) { return keeps_name(value, old_names); });
    for (auto [x, y] : CommonSubsequence(Tokens(gap_a, CoarseToken), Tokens(gap_b, CoarseToken))) {
      earlier[gap_b[y]->name()] = gap_a[x];
    }
    if (anchor_a < a.size()) earlier[b[anchor_b]->name()] = a[anchor_a];
    i = anchor_a + 1;
    j = anchor_b + 1;
  }
  return earlier;
}

// Follows chains of causes to their sources, each step once.
class Sources {
 public:
  explicit Sources(const v1::FunctionResult& function)
      : values_(Index(function.values())), branches_(Index(function.branches())) {}

  v1::Reference Of(const v1::Value& start) {
    std::vector<const v1::Value*> chain;
    const v1::Value* at = &start;
    while (ends_.try_emplace(at, at).second) {
      chain.push_back(at);
      const v1::Cause& cause = at->cause();
      const ByName& names = cause.has_branch() ? branches_ : values_;
      auto next = names.find(cause.has_branch() ? cause.branch() : cause.operand());
      if (next == names.end()) break;
      at = next->second;
    }
    const v1::Value* source = ends_[at];
    for (const v1::Value* step : chain) ends_[step] = source;

    v1::Reference reference;
    reference.set_name(source->name());
    reference.set_stage(v1::STAGE_INPUT);
    const std::string& text = source->text();
    const size_t callee = text.find("@llvm.");
    reference.set_description(
        callee == std::string::npos
            ? absl::StrCat(source->name(), " (", source->cause().detail(), ")")
            : text.substr(callee + 1, text.find('(', callee) - callee - 1));
    if (source->has_location()) *reference.mutable_location() = source->location();
    return reference;
  }

 private:
  ByName values_;
  ByName branches_;
  absl::flat_hash_map<const v1::Value*, const v1::Value*> ends_;
};

}  // namespace

void CompareFindings(const v1::FunctionResult& before, const v1::FunctionResult& after,
                     v1::FunctionChange& change) {
  std::vector<const v1::Finding*> fixed(before.findings().pointer_begin(),
                                        before.findings().pointer_end());
  std::vector<const v1::Finding*> added(after.findings().pointer_begin(),
                                        after.findings().pointer_end());
  // Each round pairs by a looser likeness than the last.
  for (int round = 0; round < 3 && !fixed.empty() && !added.empty(); ++round) {
    auto key = [&](const v1::Finding& finding) {
      const std::string name = finding.value().starts_with('@') ? "" : finding.value();
      return absl::StrCat(
          finding.rule(), " ", round == 0 ? name : WithoutNumbering(name), " ",
          round < 2 ? absl::StrCat(finding.load_reason(), finding.source().description()) : "");
    };
    absl::flat_hash_map<std::string, std::pair<int, int>> counts;  // Unpaired before, and paired.
    for (const v1::Finding* finding : fixed) ++counts[key(*finding)].first;
    std::erase_if(added, [&](const v1::Finding* finding) {
      auto& [unpaired, paired] = counts[key(*finding)];
      if (unpaired == 0) return false;
      --unpaired;
      ++paired;
      return true;
    });
    std::erase_if(fixed,
                  [&](const v1::Finding* finding) { return counts[key(*finding)].second-- > 0; });
  }
  for (const v1::Finding* finding : added) *change.add_new_findings() = *finding;
  for (const v1::Finding* finding : fixed) *change.add_fixed_findings() = *finding;
}

ValueChanges::ValueChanges(const v1::FunctionResult& before, const v1::FunctionResult& after)
    : before_(before),
      after_(after),
      earlier_values_(Align(before.values(), after.values())),
      earlier_branches_(Align(before.branches(), after.branches())) {}

google::protobuf::RepeatedPtrField<v1::Flip> ValueChanges::Flips() const {
  google::protobuf::RepeatedPtrField<v1::Flip> flips;
  Sources old_sources(before_);
  Sources new_sources(after_);
  for (const bool branches : {false, true}) {
    const ByName& earlier = branches ? earlier_branches_ : earlier_values_;
    for (const v1::Value& value : branches ? after_.branches() : after_.values()) {
      auto was = earlier.find(value.name());
      if (was == earlier.end()) continue;
      // Between two toolchains it is LLVM's verdict that moves.
      const bool ours = was->second->uniformity() != value.uniformity();
      if (!ours && was->second->compiler_uniformity() == value.compiler_uniformity()) continue;
      v1::Flip& flip = *flips.Add();
      flip.set_value(value.name());
      flip.set_is_branch(branches);
      flip.set_now(ours ? value.uniformity() : value.compiler_uniformity());
      flip.set_only_llvms(!ours);
      if (value.has_location()) *flip.mutable_location() = value.location();
      if (value.uniformity() == v1::UNIFORMITY_DIVERGENT) {
        *flip.mutable_source() = new_sources.Of(value);
      } else if (ours) {
        *flip.mutable_source() = old_sources.Of(*was->second);
      }
    }
  }
  return flips;
}

std::vector<const v1::Load*> ValueChanges::LostScalarLoads() const {
  absl::flat_hash_map<std::string, v1::Load::Outcome> outcomes;
  for (const v1::Load& load : before_.loads()) {
    if (load.value().stage() == v1::STAGE_INPUT) outcomes[load.value().name()] = load.outcome();
  }
  std::vector<const v1::Load*> lost;
  for (const v1::Load& load : after_.loads()) {
    auto was = earlier_values_.find(load.value().name());
    if (load.outcome() == v1::Load::OUTCOME_VECTOR && load.value().stage() == v1::STAGE_INPUT &&
        was != earlier_values_.end() && outcomes[was->second->name()] == v1::Load::OUTCOME_SCALAR) {
      lost.push_back(&load);
    }
  }
  return lost;
}

bool ValueChanges::WasUniform(const std::string& name) const {
  auto was = earlier_values_.find(name);
  return was != earlier_values_.end() && was->second->uniformity() == v1::UNIFORMITY_UNIFORM;
}

}  // namespace lanewise
