#include "worker/analysis/findings.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "llvm/ADT/DenseMap.h"
#include "proto/text.h"

namespace lanewise {
namespace {

std::string WhyDivergent(const Snapshot& snapshot, NodeId id) {
  const Cause cause = snapshot.divergence().CauseOf(id);
  switch (cause.kind) {
    case v1::Cause::KIND_SOURCE:
      return ClauseFor(snapshot.graph()[id].trait, snapshot.Operation(id));
    case v1::Cause::KIND_JOIN:
      return "it joins the divergent branch at the end of " + snapshot.Name(cause.branch);
    case v1::Cause::KIND_TEMPORAL:
      return absl::StrFormat("it reads %s after lanes leave the loop at %s in different iterations",
                             snapshot.Name(cause.operand), snapshot.CycleName(cause.cycle));
    case v1::Cause::KIND_IRREDUCIBLE:
      return "lanes enter the irreducible cycle at " + snapshot.CycleName(cause.cycle) + " apart";
    default:
      return "its operand " + snapshot.Name(cause.operand) + " is divergent";
  }
}

std::string WhyUniform(const Snapshot& snapshot, const Disagreement& disagreement) {
  switch (disagreement.kind) {
    case v1::DISAGREEMENT_INVARIANT:
      return "what it reads from a loop is the same in every iteration";
    case v1::DISAGREEMENT_SAME_INCOMING:
      return "the paths of the divergent branch all bring it the same value";
    case v1::DISAGREEMENT_UNSPECIFIED:
      return "no source of divergence reaches it";
    default:
      return ClauseFor(snapshot.graph()[disagreement.node].trait,
                       snapshot.Operation(disagreement.node));
  }
}

std::string_view StageSuffix(v1::Stage stage) {
  if (stage == v1::STAGE_SELECTED) return " at instruction selection";
  return stage == v1::STAGE_MACHINE ? " in machine IR" : "";
}

}  // namespace

v1::Finding& Findings::Add(Rule rule, const v1::Reference& value, uint32_t loop_depth,
                           std::string message) {
  v1::Finding& finding = *findings_.Add();
  finding.set_rule(std::string(RuleName(rule)));
  finding.set_value(value.name());
  finding.set_stage(value.stage());
  SetSite(value.location().site(), finding);
  finding.set_loop_depth(loop_depth);
  finding.set_message(std::move(message));
  return finding;
}

void Findings::Remove(Rule rule) {
  auto removed = std::ranges::remove(findings_, RuleName(rule), &v1::Finding::rule);
  findings_.erase(removed.begin(), removed.end());
}

uint32_t Findings::Count(Rule rule) const {
  return std::ranges::count(findings_, RuleName(rule), &v1::Finding::rule);
}

void Findings::Sort() {
  std::stable_sort(
      findings_.pointer_begin(), findings_.pointer_end(),
      [](const v1::Finding* left, const v1::Finding* right) { return IsCostlier(*left, *right); });
}

void FindTemporalDivergence(const Snapshot& snapshot, Findings& findings) {
  const Graph& graph = snapshot.graph();
  const Divergence& divergence = snapshot.divergence();
  std::vector<bool> reported(graph.size());
  for (NodeId user = 0; user < graph.size(); ++user) {
    for (const Operand& operand : graph.OperandsOf(user)) {
      const Cause cause = divergence.TemporalCause(user, operand);
      const NodeId id = cause.operand;
      if (id == kNone || reported[id] || divergence.IsDivergent(id) ||
          graph[id].trait == Trait::kSavedMask) {
        continue;
      }
      reported[id] = true;
      v1::Reference use = snapshot.Refer(user);
      use.set_description(graph[user].IsValue() ? use.name() : "a " + snapshot.Operation(user));
      v1::Reference source = snapshot.ReferToRoot(cause.branch);
      v1::Finding& finding = findings.Add(
          Rule::kTemporalDivergence, snapshot.Refer(id), snapshot.LoopDepth(id),
          absl::StrFormat("%s is uniform in the loop at %s, but divergent where %s uses it: lanes "
                          "leave in different iterations, because of %s",
                          snapshot.Name(id), snapshot.CycleName(cause.cycle), use.description(),
                          DescribeSource(source)));
      *finding.mutable_source() = std::move(source);
      *finding.mutable_related() = std::move(use);
    }
  }
}

bool CanBeFinding(v1::Disagreement kind) {
  return kind != v1::DISAGREEMENT_LANE_MASK && kind != v1::DISAGREEMENT_VGPR_OPERAND;
}

void ReportDisagreements(const Snapshot& snapshot,
                         llvm::function_ref<bool(const Disagreement&)> is_news,
                         Findings& findings) {
  llvm::DenseMap<NodeId, uint32_t> reach;
  for (const Disagreement& each : snapshot.disagreements()) ++reach[each.first];
  for (const Disagreement& each : snapshot.disagreements()) {
    const NodeId id = each.node;
    if (each.first != id || !CanBeFinding(each.kind) || !is_news(each)) continue;
    const bool is_unsafe = snapshot.divergence().IsDivergent(id);
    std::string message = absl::StrFormat(
        "LLVM calls %s%s %s%s, but %s", snapshot.graph()[id].IsValue() ? "" : "the branch of ",
        snapshot.Name(id), is_unsafe ? "uniform" : "divergent", StageSuffix(snapshot.stage()),
        is_unsafe ? WhyDivergent(snapshot, id) : WhyUniform(snapshot, each));
    if (reach[id] > 1) message += "; this carries over to " + Count(reach[id] - 1, "more value");

    // The verdicts differ in this stage's listing, so the name is this stage's.
    v1::Reference value = snapshot.Refer(id);
    value.set_name(snapshot.Name(id));
    value.set_stage(snapshot.stage());
    v1::Finding& finding = findings.Add(is_unsafe ? Rule::kUnsafeUniform : Rule::kMissedUniform,
                                        value, snapshot.LoopDepth(id), std::move(message));
    finding.set_disagreement(each.kind);
    if (is_unsafe) *finding.mutable_source() = snapshot.ReferToRoot(id);
  }
}

}  // namespace lanewise
