// Finds waterfall loops, and says what each is for.
//
// A descriptor, a call's target and a register index must be in SGPRs. When one is in VGPRs, LLVM
// wraps the instruction in a loop that serves one distinct value at a time. The loops are read from
// the machine code, and matched to the instructions in the IR that could need one, for their names.
#pragma once

#include "worker/analysis/findings.h"
#include "worker/analysis/ir_snapshot.h"
#include "worker/analysis/loads.h"
#include "worker/analysis/machine_snapshot.h"

namespace lanewise {

// `selected` and `loads` are null if the input is machine IR.
void FindWaterfallLoops(const MachineSnapshot& machine, const IrSnapshot* selected,
                        const Loads* loads, Findings& findings);

}  // namespace lanewise
