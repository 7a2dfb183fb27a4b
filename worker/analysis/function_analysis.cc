#include "worker/analysis/function_analysis.h"

#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "llvm/CodeGen/MachineCycleAnalysis.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "proto/text.h"
#include "worker/analysis/hazards.h"
#include "worker/analysis/ir_text.h"
#include "worker/analysis/isa_links.h"
#include "worker/analysis/lane_mask_merges.h"
#include "worker/analysis/listing.h"
#include "worker/analysis/loads.h"
#include "worker/analysis/machine_snapshot.h"
#include "worker/analysis/opcodes.h"
#include "worker/analysis/outline.h"
#include "worker/analysis/waterfalls.h"

namespace lanewise {
namespace {

using Property = llvm::MachineFunctionProperties::Property;

// What is said of a function as it was submitted, in IR or in machine IR.
void SummarizeInput(const Snapshot& snapshot, v1::FunctionResult& result, Findings& findings) {
  RankRootCauses(snapshot, result);
  FindTemporalDivergence(snapshot, findings);
  ReportDisagreements(snapshot, [](const Disagreement&) { return true; }, findings);

  uint32_t unsafe = 0;
  uint32_t missed = 0;
  for (const Disagreement& each : snapshot.disagreements()) {
    if (!snapshot.graph()[each.node].IsValue() || !CanBeFinding(each.kind)) continue;
    ++(snapshot.divergence().IsDivergent(each.node) ? unsafe : missed);
  }
  const v1::StageCounts& counts = result.stages(0);
  v1::Metrics& metrics = *result.mutable_metrics();
  metrics.set_values(counts.values());
  metrics.set_divergent_values(counts.divergent_values());
  metrics.set_branches(counts.branches());
  metrics.set_divergent_branches(counts.divergent_branches());
  metrics.set_unsafe_uniform_values(unsafe);
  metrics.set_missed_uniform_values(missed);
  metrics.set_temporally_divergent_values(findings.Count(Rule::kTemporalDivergence));
}

void SummarizeMachine(const MachineSnapshot& machine, const IrSnapshot* selected,
                      const Loads* loads, v1::Metrics& metrics, Findings& findings) {
  FindWaterfallLoops(machine, selected, loads, findings);
  metrics.set_waterfall_loops(findings.Count(Rule::kWaterfallLoop));
  metrics.set_lane_mask_instructions(machine.lane_mask_instructions());
}

// For findings that are about no one value.
v1::Reference ReferToFunction(const llvm::Function& function) {
  v1::Reference reference;
  reference.set_name(function.hasName() ? PrintName(function) : "@<unnamed>");
  reference.set_stage(v1::STAGE_INPUT);
  return reference;
}

}  // namespace

FunctionAnalysis::FunctionAnalysis(llvm::Function& function, const llvm::TargetMachine& machine,
                                   llvm::ModuleSlotTracker& slots, v1::Stage listed,
                                   v1::FunctionResult& result)
    : result_(result),
      listed_(listed == v1::STAGE_UNSPECIFIED ? v1::STAGE_INPUT : listed),
      sites_(function),
      findings_(result),
      input_(function, machine, sites_, slots) {
  Record(input_);
  SummarizeInput(input_, result_, findings_);
  FindDivergentBarriers(input_, findings_);
  result_.mutable_metrics()->set_divergent_barriers(findings_.Count(Rule::kDivergentBarrier));
  CheckScalarOperands(input_);
  findings_.Sort();
}

void FunctionAnalysis::Record(const Snapshot& snapshot) {
  *result_.add_stages() = CountValues(snapshot);
  if (snapshot.stage() != listed_) return;
  ListValues(snapshot, result_);
  if (has_outline_) *result_.mutable_outline() = MakeOutline(snapshot);
}

void FunctionAnalysis::AddOutline(llvm::Function& function, bool with_links) {
  has_outline_ = true;
  has_links_ = with_links;
  if (listed_ == v1::STAGE_INPUT) *result_.mutable_outline() = MakeOutline(input_);
  if (with_links) PlantLinks(function, input_, sites_);
}

void FunctionAnalysis::SeeLoweredArguments(const llvm::Function& function) {
  if (has_links_) RelinkArguments(function, input_);
}

// The latest stage is the best judge, since passes can make a divergent value uniform.
void FunctionAnalysis::CheckScalarOperands(const IrSnapshot& snapshot) {
  findings_.Remove(Rule::kDivergentScalarOperand);
  FindDivergentScalarOperands(snapshot, findings_);
  result_.mutable_metrics()->set_divergent_scalar_operands(
      findings_.Count(Rule::kDivergentScalarOperand));
}

void FunctionAnalysis::SeeSelected(const llvm::Function& function, const IrAnalyses& analyses) {
  if (selected_ != nullptr) return;  // GlobalISel has fallen back.
  selected_ = std::make_unique<IrSnapshot>(function, analyses, sites_, input_);
  Record(*selected_);
  CheckScalarOperands(*selected_);
  ListLaneMaskMerges(*selected_, result_);
  // Passes move and copy values, so a kind that the input has is most likely the same case again.
  llvm::SmallDenseSet<int> known_kinds;
  for (const Disagreement& each : input_.disagreements()) known_kinds.insert(each.kind);
  ReportDisagreements(
      *selected_, [&](const Disagreement& each) { return !known_kinds.contains(each.kind); },
      findings_);
  findings_.Sort();
}

void FunctionAnalysis::SeeGlobalIsel(const llvm::MachineFunction& function, std::string_view pass) {
  if (result_.metrics().selector_fallbacks() > 0) return;
  const bool failed = function.getProperties().hasProperty(Property::FailedISel);
  result_.mutable_metrics()->set_selector_fallbacks(failed ? 1 : 0);
  if (!failed) return;
  findings_.Add(
      Rule::kSelectorFallback, ReferToFunction(function.getFunction()), 0,
      "GlobalISel gave up in its pass " + std::string(pass) + ", so the code is SelectionDAG's");
}

void FunctionAnalysis::SeeMachine(const llvm::MachineFunction& function) {
  if (selected_ == nullptr || function.empty()) return;
  const MachineSnapshot machine(function, sites_, selected_->is_single_lane());
  Record(machine);
  const Loads loads(input_, *selected_, machine, clobbers_);
  loads.Report(result_, findings_);
  SummarizeMachine(machine, selected_.get(), &loads, *result_.mutable_metrics(), findings_);
  // Nothing acts on LLVM's verdict any more. So a missed chance costs nothing, and one example of
  // each mistake is enough.
  std::set<std::pair<v1::Disagreement, Trait>> seen;
  ReportDisagreements(
      machine,
      [&](const Disagreement& each) {
        return machine.divergence().IsDivergent(each.node) &&
               seen.emplace(each.kind, machine.graph()[each.node].trait).second;
      },
      findings_);
  findings_.Sort();
  selected_.reset();
}

void FunctionAnalysis::SeeSpills(const llvm::MachineFunction& function) {
  std::optional<llvm::MachineCycleInfo> cycles;
  for (const llvm::MachineBasicBlock& block : function) {
    auto spill = llvm::find_if(block, [](const llvm::MachineInstr& instruction) {
      return ClassOf(instruction) == OpcodeClass::kSpill;
    });
    if (spill == block.end()) continue;
    if (!cycles) cycles.emplace().compute(const_cast<llvm::MachineFunction&>(function));
    const uint32_t depth = cycles->getCycleDepth(&block);
    if (deepest_spill_ && deepest_spill_->loop_depth >= depth) continue;
    deepest_spill_ = {depth, ReferToFunction(function.getFunction())};
    // A spill seldom has a location of its own.
    for (auto next = spill; next != block.end() && !deepest_spill_->function.has_location();
         ++next) {
      SetSite(sites_.Find(next->getDebugLoc()), deepest_spill_->function);
    }
  }
}

void FunctionAnalysis::SeeMetrics() {
  const v1::Metrics& metrics = result_.metrics();
  std::vector<std::string> spills;
  if (metrics.spilled_vgprs() > 0) {
    spills.push_back(Count(metrics.spilled_vgprs(), "VGPR"));
  }
  if (metrics.spilled_sgprs() > 0) spills.push_back(Count(metrics.spilled_sgprs(), "SGPR"));
  if (spills.empty() || !deepest_spill_) return;
  std::string message =
      absl::StrFormat("spills %s, because more values are live at once than it may have registers",
                      absl::StrJoin(spills, " and "));
  if (metrics.scratch_bytes() > 0) {
    message += "; each lane has " + Count(metrics.scratch_bytes(), "byte") + " of scratch";
  }
  findings_.Add(Rule::kSpill, deepest_spill_->function, deepest_spill_->loop_depth,
                std::move(message));
  findings_.Sort();
}

absl::Status AnalyzeMachineInput(const llvm::MachineFunction& function, bool with_outline,
                                 v1::FunctionResult& result) {
  if (function.empty() || !function.getRegInfo().isSSA()) {
    return absl::InvalidArgumentError(
        "uniformity needs machine IR that has a body and is in SSA form: make it with "
        "llc -stop-after=finalize-isel, or -stop-after=irtranslator");
  }
  const MachineSnapshot machine(function, Sites(function.getFunction()), /*is_single_lane=*/false);
  *result.add_stages() = CountValues(machine);
  ListValues(machine, result);
  if (with_outline) *result.mutable_outline() = MakeOutline(machine);
  Findings findings(result);
  SummarizeInput(machine, result, findings);
  SummarizeMachine(machine, nullptr, nullptr, *result.mutable_metrics(), findings);
  findings.Sort();
  return absl::OkStatus();
}

}  // namespace lanewise
