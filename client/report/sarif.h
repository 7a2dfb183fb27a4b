// SARIF 2.1.0, for code scanning.
#pragma once

#include <string>

#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

// The violations and the new findings.
std::string ComparisonSarif(const v1::Comparison& comparison);
// The errors, and the findings of the functions that are reached.
std::string ReportSarif(const v1::Report& report);

}  // namespace lanewise
