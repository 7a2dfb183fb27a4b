// Connects the analysis to the pipeline.
#pragma once

#include <functional>

#include "worker/analysis/function_analysis.h"
#include "worker/codegen/pipeline.h"

namespace lanewise {

// Gives the analysis of a function, or null for one that is not reported.
using FindAnalysis = std::function<FunctionAnalysis*(const llvm::Function&)>;

void AddAnalysisObservers(Pipeline& pipeline, const FindAnalysis& find);

}  // namespace lanewise
