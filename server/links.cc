#include "server/links.h"

#include "absl/strings/str_format.h"
#include "proto/text.h"

namespace lanewise {

std::string RunLink(const std::string& dashboard, const v1::Run& run) {
  if (dashboard.empty()) return "";
  return absl::StrFormat("%s/#/run?project=%s&run=%d", dashboard, PercentEncoded(run.project()),
                         run.id());
}

std::string ComparisonLink(const std::string& dashboard, const v1::Comparison& comparison) {
  if (dashboard.empty() || !comparison.has_before()) return RunLink(dashboard, comparison.after());
  return absl::StrFormat("%s/#/compare?project=%s&before=%d&after=%d", dashboard,
                         PercentEncoded(comparison.after().project()), comparison.before().id(),
                         comparison.after().id());
}

}  // namespace lanewise
