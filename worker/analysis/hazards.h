// Divergence that risks a hang or a wrong result.
#pragma once

#include "worker/analysis/findings.h"
#include "worker/analysis/ir_snapshot.h"

namespace lanewise {

// Reports barriers, and calls that lead to one, that not all of a workgroup may reach.
void FindDivergentBarriers(const IrSnapshot& snapshot, Findings& findings);

// Reports divergent values in operands that must be in an SGPR, where LLVM makes no waterfall loop.
void FindDivergentScalarOperands(const IrSnapshot& snapshot, Findings& findings);

}  // namespace lanewise
