// Tables of what a project has stored.
#pragma once

#include <span>
#include <string>

#include "client/report/style.h"
#include "lanewise/v1/admin.pb.h"
#include "lanewise/v1/history.pb.h"

namespace lanewise {

std::string ProjectsText(const v1::ListProjectsResponse& list, const Style& style);
std::string RunsText(const v1::ListRunsResponse& list, const Style& style);
std::string RunDetailsText(const v1::RunDetails& details, const Style& style);
// These two have a column for each of `metrics`, which must exist.
std::string QueryText(const v1::QueryResponse& response, std::span<const std::string> metrics,
                      const Style& style);
std::string HistoryText(const v1::History& history, std::span<const std::string> metrics,
                        bool only_changes, const Style& style);
std::string RegressionsText(const v1::ListRegressionsResponse& list, const Style& style);
std::string TokensText(const v1::ListTokensResponse& list, const Style& style);

}  // namespace lanewise
