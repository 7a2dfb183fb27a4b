// The addresses of the dashboard's pages. Each is empty if `dashboard` is.
#pragma once

#include <string>

#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

std::string RunLink(const std::string& dashboard, const v1::Run& run);
std::string ComparisonLink(const std::string& dashboard, const v1::Comparison& comparison);

}  // namespace lanewise
