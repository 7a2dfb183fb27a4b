#include "worker/analysis/hazards.h"

#include <functional>
#include <queue>

#include "absl/strings/str_format.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

namespace lanewise {
namespace {

bool IsBarrier(const llvm::CallBase& call) {
  llvm::StringRef name = IntrinsicName(call);
  return name == "llvm.amdgcn.s.barrier" || name == "llvm.amdgcn.s.cluster.barrier" ||
         name == "llvm.amdgcn.s.barrier.wait" || name.starts_with("llvm.amdgcn.s.barrier.signal");
}

bool LeadsToBarrier(const llvm::CallBase& call) {
  llvm::SmallSetVector<const llvm::Function*, 8> callees;
  auto visit = [&](const llvm::CallBase& each) {
    const llvm::Function* callee = each.getCalledFunction();
    if (callee != nullptr && !callee->isDeclaration()) callees.insert(callee);
    return IsBarrier(each);
  };
  if (visit(call)) return true;
  for (size_t next = 0; next < callees.size(); ++next) {
    for (const llvm::Instruction& instruction : llvm::instructions(*callees[next])) {
      const auto* inner = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (inner != nullptr && visit(*inner)) return true;
    }
  }
  return false;
}

// The blocks from which every path ends in `unreachable`, as after a failed assertion. Lanes that
// go there are not waited for.
std::vector<bool> FindDoomedBlocks(const IrSnapshot& snapshot) {
  const ControlFlow& flow = snapshot.graph().flow();
  std::vector<bool> doomed(flow.block_count());
  for (BlockId block : llvm::reverse(flow.order())) {
    NodeId terminator = *snapshot.graph().NodesOf(block).rbegin();
    doomed[block] =
        !llvm::isa<llvm::ReturnInst>(snapshot.ValueOf(terminator)) &&
        llvm::all_of(flow.block(block).successors, [&](BlockId next) { return doomed[next]; });
  }
  return doomed;
}

// For each block, the outermost divergent branch that keeps some lanes from it, or kNone.
//
// A branch's region is what its paths cover until only one is left. If a path returns instead, the
// others never get those lanes back.
std::vector<NodeId> FindGuards(const Graph& graph, const Divergence& divergence,
                               const std::vector<bool>& doomed) {
  const ControlFlow& flow = graph.flow();
  std::vector<NodeId> guards(flow.block_count(), kNone);
  std::vector<NodeId> seen_by(flow.block_count(), kNone);
  for (BlockId start : flow.order()) {
    const NodeId branch = *graph.NodesOf(start).rbegin();
    if (graph[branch].kind != Node::kBranch || !divergence.IsDivergent(branch) ||
        guards[start] != kNone) {
      continue;
    }
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> paths;
    auto go_on_from = [&](BlockId block) {
      for (BlockId next : flow.block(block).successors) {
        if ((!doomed[next] || doomed[start]) && std::exchange(seen_by[next], branch) != branch) {
          paths.push(flow.block(next).position);
        }
      }
    };
    go_on_from(start);
    for (bool some_returned = false; paths.size() > (some_returned ? 0U : 1U);) {
      const BlockId block = flow.order()[paths.top()];
      paths.pop();
      if (guards[block] == kNone) guards[block] = branch;
      some_returned |= flow.block(block).successors.empty();
      go_on_from(block);
    }
  }
  return guards;
}

void ReportBarrier(const IrSnapshot& snapshot, const Divergence& divergence, Rule rule,
                   NodeId barrier, NodeId branch, Findings& findings) {
  const auto& call = *llvm::cast<llvm::CallBase>(snapshot.ValueOf(barrier));
  const NodeId condition = divergence.CauseOf(branch).operand;
  v1::Reference source = snapshot.ReferToSource(divergence.RootOf(branch));
  v1::Finding& finding = findings.Add(
      rule, snapshot.Refer(condition != kNone ? condition : branch), snapshot.LoopDepth(barrier),
      absl::StrFormat(
          "the barrier in %s is under the branch at the end of %s, which %s because of %s",
          IsBarrier(call) ? snapshot.BlockName(snapshot.graph()[barrier].block)
                          : "the call to " + DescribeCallee(call),
          snapshot.Name(branch),
          rule == Rule::kDivergentBarrier ? "is divergent"
                                          : "is uniform in a wave but may differ between waves",
          DescribeSource(source)));
  SetSite(snapshot.Site(barrier), finding);
  *finding.mutable_source() = std::move(source);
  *finding.mutable_related() = snapshot.Refer(branch);
  finding.mutable_related()->set_description("the branch at the end of " + snapshot.Name(branch));
}

// "s", "{s20}", "{s[4:5]}" and "{m0}", but not "v" or "sv".
bool NeedsSgpr(const llvm::InlineAsm::ConstraintInfo& constraint,
               const llvm::InlineAsm::ConstraintInfoVector& all) {
  return !constraint.Codes.empty() && llvm::all_of(constraint.Codes, [&](llvm::StringRef code) {
    if (unsigned tied = 0; !code.getAsInteger(10, tied)) return NeedsSgpr(all[tied], all);
    return code == "s" || code.starts_with("{s") || code.starts_with("{ttmp") || code == "{m0}" ||
           code.starts_with("{vcc") || code.starts_with("{exec");
  });
}

// A bit for each operand of an intrinsic of which LLVM reads only the first active lane.
unsigned FirstLaneOperands(llvm::StringRef name) {
  if (!name.consume_front("llvm.amdgcn.")) return 0;
  return llvm::StringSwitch<unsigned>(name)
      .Case("readlane", 0b10)
      .Case("writelane", 0b11)
      .Case("permlane16", 0b1100)
      .Case("permlanex16", 0b1100)
      .Case("inverse.ballot", 0b1)
      .Case("s.sendmsg", 0b10)
      .Case("s.sendmsghalt", 0b10)
      .Case("s.setreg", 0b10)
      .Case("s.sleep.var", 0b1)
      .Case("s.ttracedata", 0b1)
      .Case("s.bitreplicate", 0b1)
      .Case("s.quadmask", 0b1)
      .Case("s.wqm", 0b1)
      .Case("ds.append", 0b1)
      .Case("ds.consume", 0b1)
      .Case("ds.gws.init", 0b10)
      .Case("ds.gws.barrier", 0b10)
      .StartsWith("tensor.", 0b1111)
      .EndsWith("load.lds", 0b10)
      .EndsWith("load.to.lds", 0b10)
      .Default(0);
}

llvm::SmallVector<unsigned> ScalarOperands(const llvm::CallBase& call) {
  llvm::SmallVector<unsigned> operands;
  if (const auto* code = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    const llvm::InlineAsm::ConstraintInfoVector constraints = code->ParseConstraints();
    unsigned index = 0;
    for (const llvm::InlineAsm::ConstraintInfo& constraint : constraints) {
      if (!constraint.hasArg()) continue;
      // An i1 in SGPRs is a lane mask, which is free to diverge.
      if (NeedsSgpr(constraint, constraints) &&
          !call.getArgOperand(index)->getType()->isIntegerTy(1)) {
        operands.push_back(index);
      }
      ++index;
    }
    return operands;
  }
  const unsigned first_lane = FirstLaneOperands(IntrinsicName(call));
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    if ((index < 32 && (first_lane >> index & 1) != 0) ||
        call.paramHasAttr(index, llvm::Attribute::InReg)) {
      operands.push_back(index);
    }
  }
  return operands;
}

}  // namespace

void FindDivergentBarriers(const IrSnapshot& snapshot, Findings& findings) {
  const Graph& graph = snapshot.graph();
  std::vector<NodeId> candidates;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(snapshot.ValueOf(id));
    if (call != nullptr && (IsBarrier(*call) || IntrinsicName(*call).empty())) {
      candidates.push_back(id);
    }
  }
  if (candidates.empty() || snapshot.is_single_lane()) return;

  const std::vector<bool> doomed = FindDoomedBlocks(snapshot);
  const Divergence across_waves(graph, Divergence::Scope::kWorkgroup);
  const std::vector<NodeId> lane_guards = FindGuards(graph, snapshot.divergence(), doomed);
  const std::vector<NodeId> wave_guards = FindGuards(graph, across_waves, doomed);
  llvm::DenseMap<const llvm::Value*, bool> leads_to_barrier;  // By callee.
  for (NodeId id : candidates) {
    const BlockId block = graph[id].block;
    if (lane_guards[block] == kNone && wave_guards[block] == kNone) continue;
    const auto& call = *llvm::cast<llvm::CallBase>(snapshot.ValueOf(id));
    auto [known, is_new] = leads_to_barrier.try_emplace(call.getCalledOperand());
    if (is_new) known->second = LeadsToBarrier(call);
    if (!known->second) continue;
    if (lane_guards[block] != kNone) {
      ReportBarrier(snapshot, snapshot.divergence(), Rule::kDivergentBarrier, id,
                    lane_guards[block], findings);
    } else {
      ReportBarrier(snapshot, across_waves, Rule::kWaveDependentBarrier, id, wave_guards[block],
                    findings);
    }
  }
}

void FindDivergentScalarOperands(const IrSnapshot& snapshot, Findings& findings) {
  for (NodeId id = 0; id < snapshot.graph().size(); ++id) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(snapshot.ValueOf(id));
    if (call == nullptr || snapshot.Find(call) != id) continue;
    for (unsigned index : ScalarOperands(*call)) {
      const Cause cause = snapshot.CauseOfUse(call->getArgOperandUse(index));
      if (cause.Next() == kNone) continue;
      const v1::Reference operand = snapshot.Refer(cause.operand);
      v1::Reference user = snapshot.Refer(id);
      user.set_description(DescribeCallee(*call));
      v1::Reference source = snapshot.ReferToRoot(cause.Next());
      v1::Finding& finding = findings.Add(
          Rule::kDivergentScalarOperand, operand, snapshot.LoopDepth(id),
          absl::StrFormat("operand %d of %s must be in an SGPR, but %s is divergent because of %s",
                          index, user.description(), operand.name(), DescribeSource(source)));
      SetSite(user.location().site(), finding);
      *finding.mutable_source() = std::move(source);
      *finding.mutable_related() = std::move(user);
    }
  }
}

}  // namespace lanewise
