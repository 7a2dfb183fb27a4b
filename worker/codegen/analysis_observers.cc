#include "worker/codegen/analysis_observers.h"

namespace lanewise {

void AddAnalysisObservers(Pipeline& pipeline, const FindAnalysis& find) {}

}  // namespace lanewise
