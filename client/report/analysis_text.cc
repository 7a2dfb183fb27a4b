#include "client/report/analysis_text.h"

#include "client/report/table.h"

namespace lanewise {

void AppendAnalysis(std::span<const v1::FunctionResult* const> functions,
                    const TextOptions& options, std::string& out) {}

void AppendValues(const v1::FunctionResult& function, const Style& style, std::string& out) {
  Table table({{}, {}, {}});
  for (const auto* list : {&function.values(), &function.branches()}) {
    for (const v1::Value& value : *list) {
      const bool divergent = value.uniformity() == v1::UNIFORMITY_DIVERGENT;
      table.AddRow({divergent ? Cell{"divergent", Tone::kWarning} : Cell{"uniform"},
                    {FileAndLine(value.location()), Tone::kDim},
                    {value.text().empty() ? value.name() : value.text()}});
    }
  }
  table.AppendTo(out, style, 4);
}

}  // namespace lanewise
