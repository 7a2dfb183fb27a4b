// The wording that all reports of a comparison share. It is plain text, which each must escape.
#pragma once

#include <string>
#include <vector>

#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

std::string ShortCommit(const std::string& commit);
// "run 12 (main, 1a2b3c4d)".
std::string RunText(const v1::Run& run);

// The function's name, or its module's if that failed as a whole.
const std::string& SubjectOf(const v1::FunctionChange& change);
// "added", "fails to compile", and so on.
std::string KindText(const v1::FunctionChange& change);
// "VGPRs 61 → 97", one for each metric that moved.
std::vector<std::string> MetricChangesText(const v1::FunctionChange& change);
// "+4.2%", or empty if the two are equal.
std::string PercentText(uint64_t before, uint64_t after);
std::string MetricLabel(const std::string& metric);

// "41 functions compared: 2 changed, 1 added".
std::string CountsText(const v1::Comparison& comparison);
// "pass", "2 regressions" or "inconclusive".
std::string VerdictText(const v1::Comparison& comparison);

// "%a, %b and 4 more are now divergent, from llvm.amdgcn.workitem.id.x (a.cl:3)", for each source.
std::vector<std::string> FlipsText(const v1::FunctionChange& change);
// In the unified format.
std::vector<std::string> DiffLines(const v1::FunctionChange& change);

}  // namespace lanewise
