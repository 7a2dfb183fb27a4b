// A comparison, in each format. Names from IR stay text in all of them.
#pragma once

#include <string>

#include "client/report/style.h"
#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

std::string ComparisonText(const v1::Comparison& comparison, const Style& style);
// Fits in a pull request's comment.
std::string ComparisonMarkdown(const v1::Comparison& comparison);
// A test case for each listed function, and one for the gate itself.
std::string ComparisonJunit(const v1::Comparison& comparison);

}  // namespace lanewise
