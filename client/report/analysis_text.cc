#include "client/report/analysis_text.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/explanation.h"
#include "client/report/table.h"
#include "proto/findings.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using Align = Table::Align;
using Functions = std::span<const v1::FunctionResult* const>;

// The limits of a module's summary. --function shows all that there is.
constexpr size_t kMaxSources = 5;
constexpr size_t kMaxFindingGroups = 12;

// Sources of the same kind, in any of the functions.
struct SourceGroup {
  std::string description;
  std::vector<const v1::Reference*> sources;
  v1::RootCause total;
};

void AppendSources(Functions functions, bool in_full, const Style& style, std::string& out) {
  std::vector<SourceGroup> groups;
  std::map<std::string_view, size_t> indices;
  for (const v1::FunctionResult* function : functions) {
    for (const v1::RootCause& root : function->root_causes()) {
      const std::string& description = root.source().description();
      const size_t index =
          in_full ? groups.size() : indices.try_emplace(description, groups.size()).first->second;
      if (index == groups.size()) groups.push_back({description});
      groups[index].sources.push_back(&root.source());
      v1::RootCause& total = groups[index].total;
      total.set_values(total.values() + root.values());
      total.set_branches(total.branches() + root.branches());
      total.set_loads(total.loads() + root.loads());
    }
  }
  if (groups.empty()) return;
  std::ranges::stable_sort(groups, std::greater(),
                           [](const SourceGroup& group) { return Reach(group.total); });
  if (!in_full && groups.size() > kMaxSources) groups.resize(kMaxSources);

  Table table({{"source of divergence"},
               {"values", Align::kRight},
               {"branches", Align::kRight},
               {"loads", Align::kRight},
               {"where"}});
  for (const SourceGroup& group : groups) {
    const v1::Reference& first = *group.sources.front();
    const std::string place = FileAndLine(first.location());
    table.AddRow({{group.description},
                  {absl::StrCat(group.total.values())},
                  {absl::StrCat(group.total.branches())},
                  {absl::StrCat(group.total.loads())},
                  {group.sources.size() > 1 ? Count(group.sources.size(), "place")
                                            : first.name() + (place.empty() ? "" : "  ") + place,
                   Tone::kDim}});
  }
  out += '\n';
  table.AppendTo(out, style);
}

// Findings of the same rule and reason, and the most costly of them.
struct FindingGroup {
  const v1::Finding* first = nullptr;
  const v1::FunctionResult* function = nullptr;
  size_t count = 0;
  std::set<const v1::FunctionResult*> functions;
};

std::vector<FindingGroup> GroupFindings(Functions functions, bool in_full) {
  std::vector<FindingGroup> groups;
  std::map<std::tuple<std::string_view, int, int, std::string_view>, size_t> indices;
  for (const v1::FunctionResult* function : functions) {
    for (const v1::Finding& finding : function->findings()) {
      size_t index = groups.size();
      if (!in_full) {
        index = indices
                    .try_emplace({finding.rule(), finding.load_reason(), finding.disagreement(),
                                  finding.source().description()},
                                 index)
                    .first->second;
      }
      FindingGroup& group = index < groups.size() ? groups[index] : groups.emplace_back();
      if (group.first == nullptr || IsCostlier(finding, *group.first)) {
        group.first = &finding;
        group.function = function;
      }
      ++group.count;
      group.functions.insert(function);
    }
  }
  std::ranges::stable_sort(groups, IsCostlier,
                           [](const FindingGroup& group) -> auto& { return *group.first; });
  return groups;
}

void AppendFindingGroup(const FindingGroup& group, const Style& style, std::string& out) {
  const v1::Finding& finding = *group.first;
  std::string where = " in " + group.function->demangled_name();
  if (finding.has_location()) absl::StrAppend(&where, " at ", FileAndLine(finding.location()));
  if (finding.loop_depth() > 0) absl::StrAppend(&where, ", loop depth ", finding.loop_depth());
  if (group.count > 1) absl::StrAppend(&where, "; ", group.count - 1, " more like it");
  if (group.functions.size() > 1) {
    absl::StrAppend(&where, " in ", Count(group.functions.size(), "function"));
  }
  const std::string related = FileAndLine(finding.related().location());
  absl::StrAppend(
      &out, "  ",
      style.Paint(RisksWrongResult(finding) ? Tone::kBad : Tone::kWarning, finding.rule()),
      style.Paint(Tone::kDim, OneLine(where)), "\n    ", OneLine(finding.message()),
      related.empty() || related == FileAndLine(finding.location())
          ? ""
          : style.Paint(Tone::kDim, OneLine(" (see " + related + ")")),
      "\n");
}

void AppendFindings(Functions functions, bool in_full, const Style& style, std::string& out) {
  const std::vector<FindingGroup> groups = GroupFindings(functions, in_full);
  if (!groups.empty()) out += '\n';
  std::set<std::string_view> rules_shown;
  size_t shown = 0;
  size_t hidden = 0;
  for (const FindingGroup& group : groups) {
    // No rule is left out altogether.
    if (rules_shown.insert(group.first->rule()).second || in_full || shown < kMaxFindingGroups) {
      AppendFindingGroup(group, style, out);
      ++shown;
    } else {
      hidden += group.count;
    }
  }
  if (hidden > 0) {
    out += style.Paint(Tone::kDim, absl::StrCat("  and ", Count(hidden, "other finding"),
                                                " (--function NAME shows all of a function's)\n"));
  }
}

std::string MergeText(const v1::LaneMaskMerge& merge) {
  switch (merge.kind()) {
    case v1::LaneMaskMerge::KIND_LOOP_EXIT:
      return "in each iteration, for its use after the loop in " + merge.block();
    case v1::LaneMaskMerge::KIND_FLOW_BLOCK:
      return "in the structurizer's block " + merge.block();
    default:
      return "at a phi in " + merge.block();
  }
}

std::string Remarks(const v1::Value& value) {
  std::string text = CauseText(value.cause());
  auto add = [&](const char* remark) { absl::StrAppend(&text, text.empty() ? "" : "; ", remark); };
  if (value.lane_mask()) add("lane mask");
  if (value.has_disagreement()) {
    add(value.uniformity() == v1::UNIFORMITY_DIVERGENT ? "LLVM says uniform"
                                                       : "LLVM says divergent");
  }
  return text.empty() ? "" : "  ; " + text;
}

void AppendSection(const char* heading, const Table& table, const Style& style, std::string& out) {
  if (table.empty()) return;
  absl::StrAppend(&out, "\n    ", style.Paint(Tone::kDim, heading), "\n");
  table.AppendTo(out, style, 4);
}

}  // namespace

void AppendAnalysis(Functions functions, const TextOptions& options, std::string& out) {
  AppendSources(functions, options.details && functions.size() == 1, options.style, out);
  AppendFindings(functions, options.details, options.style, out);
}

void AppendValues(const v1::FunctionResult& function, const Style& style, std::string& out) {
  Table values({{}, {}, {}, {}});
  for (const auto* list : {&function.values(), &function.branches()}) {
    for (const v1::Value& value : *list) {
      const bool divergent = value.uniformity() == v1::UNIFORMITY_DIVERGENT;
      values.AddRow({divergent ? Cell{"divergent", Tone::kWarning} : Cell{"uniform"},
                     {FileAndLine(value.location()), Tone::kDim},
                     {value.block(), Tone::kDim},
                     {value.text() + Remarks(value)}});
    }
  }
  values.AppendTo(out, style, 4);

  Table loads({{}, {}, {}});
  for (const v1::Load& load : function.loads()) {
    loads.AddRow({{load.value().name()},
                  {FileAndLine(load.value().location()), Tone::kDim},
                  {LoadText(load)}});
  }
  AppendSection("loads", loads, style, out);

  Table merges({{}, {}, {}});
  for (const v1::LaneMaskMerge& merge : function.lane_mask_merges()) {
    merges.AddRow({{merge.value().name()},
                   {FileAndLine(merge.value().location()), Tone::kDim},
                   {MergeText(merge)}});
  }
  AppendSection("lane masks that are merged", merges, style, out);
}

}  // namespace lanewise
