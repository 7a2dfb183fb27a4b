// The parts of the text report that come from the uniformity analysis.
#pragma once

#include <span>
#include <string>

#include "client/report/text_report.h"

namespace lanewise {

// What follows the table of a module's `functions`. It needs only their summaries.
void AppendAnalysis(std::span<const v1::FunctionResult* const> functions,
                    const TextOptions& options, std::string& out);

// Lists a function's values and branches with their verdicts.
void AppendValues(const v1::FunctionResult& function, const Style& style, std::string& out);

}  // namespace lanewise
