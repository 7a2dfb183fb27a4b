// CSV as in RFC 4180. A text that a spreadsheet would run as a formula gets an apostrophe before
// it, and a figure that is not known is empty.
#pragma once

#include <string>

#include "lanewise/v1/comparison.pb.h"
#include "lanewise/v1/history.pb.h"

namespace lanewise {

// A row for each metric that moved, and for each other change or violation.
std::string ComparisonCsv(const v1::Comparison& comparison);
// These have a row for each function or point, and a column for each metric.
std::string ReportCsv(const v1::Report& report);
std::string QueryCsv(const v1::QueryResponse& response);
std::string HistoryCsv(const v1::History& history);

}  // namespace lanewise
