// Follows one function through the compiler and fills in what the analysis says of it.
#pragma once

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "lanewise/v1/report.pb.h"
#include "worker/analysis/clobbers.h"
#include "worker/analysis/findings.h"
#include "worker/analysis/ir_snapshot.h"
#include "worker/analysis/sites.h"

namespace llvm {
class MachineFunction;
}  // namespace llvm

namespace lanewise {

// Only AddOutline() changes the function. The result is consistent after each call, so that it can
// be used if codegen goes no further.
class FunctionAnalysis {
 public:
  // Analyses `function` as submitted. Writes to `result`, which must outlive this object. `slots`
  // is shared by the functions of a module, since making one walks it all.
  FunctionAnalysis(llvm::Function& function, const llvm::TargetMachine& machine,
                   llvm::ModuleSlotTracker& slots, v1::Stage listed, v1::FunctionResult& result);

  // The rest are called as the function goes down the pipeline, in this order.

  // Adds an outline to the listing. With links, it changes the function's debug locations.
  void AddOutline(llvm::Function& function, bool with_links);
  // A kernel's arguments have become loads.
  void SeeLoweredArguments(const llvm::Function& function);
  // LLVM has just marked the loads that nothing clobbers.
  Clobbers& clobbers() { return clobbers_; }
  // Instruction selection is next.
  void SeeSelected(const llvm::Function& function, const IrAnalyses& analyses);
  // One of GlobalISel's passes has just run.
  void SeeGlobalIsel(const llvm::MachineFunction& function, std::string_view pass);
  // Either selector has finished, and the machine IR is in SSA form.
  void SeeMachine(const llvm::MachineFunction& function);
  // The register allocator has left its spills as pseudo-instructions.
  void SeeSpills(const llvm::MachineFunction& function);
  // The result has the metrics of the compiled code.
  void SeeMetrics();

 private:
  struct SpillPlace {
    uint32_t loop_depth = 0;
    v1::Reference function;  // With the location of the spill.
  };

  void Record(const Snapshot& snapshot);
  void CheckScalarOperands(const IrSnapshot& snapshot);

  v1::FunctionResult& result_;
  v1::Stage listed_;
  bool has_outline_ = false;
  bool has_links_ = false;
  Sites sites_;
  Findings findings_;
  IrSnapshot input_;
  Clobbers clobbers_;
  std::unique_ptr<IrSnapshot> selected_;  // Until SeeMachine().
  std::optional<SpillPlace> deepest_spill_;
};

// Analyses and lists a function that was submitted as machine IR. Fails if it is not in SSA form.
absl::Status AnalyzeMachineInput(const llvm::MachineFunction& function, bool with_outline,
                                 v1::FunctionResult& result);

}  // namespace lanewise
