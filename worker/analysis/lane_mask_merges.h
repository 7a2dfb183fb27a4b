// Shows where lane masks are merged.
//
// A divergent i1 is a bit for each lane in an SGPR, and writing an SGPR ignores EXEC. So wherever
// lanes bring such a value from different paths or iterations, LLVM must splice the bits of the
// active lanes into the old mask, with up to three scalar instructions.
#pragma once

#include "lanewise/v1/report.pb.h"
#include "worker/analysis/snapshot.h"

namespace lanewise {

// Fills `lane_mask_merges` and its metric, from the IR that instruction selection sees.
void ListLaneMaskMerges(const Snapshot& selected, v1::FunctionResult& result);

}  // namespace lanewise
