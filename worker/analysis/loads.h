// What became of each load, and why one is not scalar.
//
// The outcome comes from the machine code: a machine instruction's memory operand still points to
// the address in the IR. LLVM's rule for scalar loads is used only to explain that outcome.
#pragma once

#include <vector>

#include "lanewise/v1/report.pb.h"
#include "llvm/ADT/MapVector.h"
#include "worker/analysis/clobbers.h"
#include "worker/analysis/findings.h"
#include "worker/analysis/ir_snapshot.h"
#include "worker/analysis/machine_snapshot.h"

namespace lanewise {

class Loads {
 public:
  // The snapshots must outlive this object.
  Loads(const IrSnapshot& input, const IrSnapshot& selected, const MachineSnapshot& machine,
        const Clobbers& clobbers);

  // What became of a node of `selected`, or null if it is not a load.
  const v1::Load* Find(NodeId id) const;

  // Fills `loads` and the metrics of loads, and reports uniform-load-not-scalar.
  void Report(v1::FunctionResult& result, Findings& findings) const;

 private:
  void TraceInputLoads();

  const IrSnapshot& input_;
  const IrSnapshot& selected_;
  llvm::MapVector<NodeId, v1::Load> loads_;         // By node of `selected_`.
  std::vector<std::pair<NodeId, NodeId>> origins_;  // Each input load, and its load or kNone.
};

}  // namespace lanewise
