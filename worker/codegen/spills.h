// Counts spills in machine IR. LLVM's own report of them covers only entry points.
#pragma once

#include <functional>

#include "lanewise/v1/metrics.pb.h"
#include "worker/codegen/pipeline.h"

namespace lanewise {

// `find` gives the metrics of a function, or null to pass over it.
void ObserveSpills(Pipeline& pipeline,
                   const std::function<v1::Metrics*(const llvm::Function&)>& find);

}  // namespace lanewise
