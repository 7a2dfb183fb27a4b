#include "client/report/text_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/analysis_text.h"
#include "client/report/table.h"
#include "proto/metrics.h"
#include "proto/text.h"

namespace lanewise {
namespace {

using Align = Table::Align;
using Functions = std::vector<const v1::FunctionResult*>;

bool HasUnknownLds(const v1::FunctionResult& function) {
  return function.uses_dynamic_lds() && function.metrics().has_occupancy() &&
         !function.metrics().has_occupancy_with_dynamic_lds();
}

const char* LimitText(v1::OccupancyLimit limit) {
  switch (limit) {
    case v1::OCCUPANCY_LIMIT_HARDWARE:
      return "(full)";
    case v1::OCCUPANCY_LIMIT_VGPRS:
      return "VGPRs";
    case v1::OCCUPANCY_LIMIT_SGPRS:
      return "SGPRs";
    case v1::OCCUPANCY_LIMIT_LDS:
      return "LDS";
    case v1::OCCUPANCY_LIMIT_WORKGROUP_SIZE:
      return "workgroup size";
    case v1::OCCUPANCY_LIMIT_WAVES_PER_EU:
      return "waves-per-eu";
    default:
      return "";
  }
}

std::string Figure(bool known, uint32_t value) { return known ? absl::StrCat(value) : "-"; }

std::string Share(bool known, uint32_t part, uint32_t whole) {
  return known ? absl::StrCat(part, "/", whole) : "-";
}

Cell SpillCell(const v1::Metrics& metrics) {
  if (!metrics.has_spilled_vgprs()) return {"-"};
  std::string text;
  auto add = [&](uint32_t count, const char* bank) {
    if (count > 0) absl::StrAppend(&text, text.empty() ? "" : " ", count, bank);
  };
  add(metrics.spilled_sgprs(), "s");
  add(metrics.spilled_vgprs() - metrics.spilled_agprs(), "v");
  add(metrics.spilled_agprs(), "a");
  return text.empty() ? Cell{"0"} : Cell{text, Tone::kWarning};
}

std::vector<Cell> FunctionRow(const v1::FunctionResult& function) {
  const v1::Metrics& m = function.metrics();
  Cell lds = {Figure(m.has_lds_bytes(), m.lds_bytes())};
  Cell waves = {Figure(m.has_occupancy(), m.occupancy())};
  if (m.has_occupancy_with_dynamic_lds()) {
    lds.text = absl::StrCat(m.lds_bytes_with_dynamic());
    waves = {absl::StrCat(m.occupancy_with_dynamic_lds()),
             m.occupancy_with_dynamic_lds() == 0 ? Tone::kBad : Tone::kPlain};
  } else if (HasUnknownLds(function)) {
    lds.text.insert(0, "≥");
    waves.text.insert(0, "≤");
  }
  return {{function.demangled_name(), function.has_error() ? Tone::kBad : Tone::kBold},
          {Share(m.has_values(), m.divergent_values(), m.values())},
          {Share(m.has_branches(), m.divergent_branches(), m.branches())},
          {Figure(m.has_sgprs(), m.sgprs())},
          {Figure(m.has_vgprs(), m.vgprs())},
          {m.has_agprs() ? absl::StrCat(m.agprs()) : ""},
          SpillCell(m),
          {(function.uses_dynamic_stack() ? "≥" : "") +
               Figure(m.has_scratch_bytes(), m.scratch_bytes()),
           m.scratch_bytes() > 0 ? Tone::kWarning : Tone::kPlain},
          lds,
          {Figure(m.has_instructions(), m.instructions())},
          waves,
          {LimitText(function.occupancy_limit())}};
}

void AppendTable(const Functions& functions, const Style& style, std::string& out) {
  Table table({{"function"},
               {"divergent values", Align::kRight},
               {"branches", Align::kRight},
               {"SGPRs", Align::kRight},
               {"VGPRs", Align::kRight},
               {"AGPRs", Align::kRight},
               {"spills", Align::kRight},
               {"scratch", Align::kRight},
               {"LDS", Align::kRight},
               {"instrs", Align::kRight},
               {"occupancy", Align::kRight},
               {"limit"}});
  for (const v1::FunctionResult* function : functions) table.AddRow(FunctionRow(*function));
  table.AppendTo(out, style);
  if (std::ranges::any_of(functions, [](auto* function) { return HasUnknownLds(*function); })) {
    out += style.Paint(Tone::kDim,
                       "  ≤ is an upper bound: the kernel has dynamic LDS, and --dynamic-lds BYTES "
                       "gives its size\n");
  }
}

std::string ErrorText(const v1::Error& error, const std::string& subject, const Style& style) {
  return absl::StrCat("  ", style.Paint(Tone::kBad, "error:"), " ",
                      OneLine(subject + error.message()), "\n");
}

void AppendMetrics(const v1::FunctionResult& function, const Style& style, std::string& out) {
  Table table({{}, {"", Align::kRight}, {}});
  for (const Metric& metric : Metric::All()) {
    if (std::optional<uint32_t> value = metric.Get(function.metrics())) {
      table.AddRow(
          {{metric.info().label()}, {absl::StrCat(*value)}, {metric.info().unit(), Tone::kDim}});
    }
  }
  table.AppendTo(out, style, 4);
}

void AppendFunction(const v1::FunctionResult& function, const TextOptions& options,
                    std::string& out) {
  const Style& style = options.style;
  const std::string place = FileAndLine(function.location());
  absl::StrAppend(&out, "\n  ", style.Paint(Tone::kBold, OneLine(function.demangled_name())),
                  place.empty() ? "" : "  ", style.Paint(Tone::kDim, place), "\n");
  if (options.details) AppendMetrics(function, style, out);
  if (options.values) AppendValues(function, style, out);
  if (options.isa && !function.isa().empty()) {
    absl::StrAppend(&out, "\n", style.Paint(Tone::kPlain, function.isa()));
  }
}

}  // namespace

std::string ModuleText(const v1::ModuleResult& module, const TextOptions& options) {
  const Style& style = options.style;
  std::string out = style.Paint(Tone::kBold, OneLine(module.name()));
  if (module.has_target()) {
    const v1::Target& target = module.target();
    const std::string wave =
        target.wave_size() != 0 ? absl::StrCat(", wave", target.wave_size()) : "";
    absl::StrAppend(
        &out, "  ",
        style.Paint(Tone::kDim, OneLine(absl::StrCat(LlcArguments(target), " (LLVM ",
                                                     target.llvm_version(), wave, ")"))));
  }
  out += '\n';
  for (const v1::Note& note : module.notes())
    absl::StrAppend(&out, "  ", NoteText(note, style), "\n");

  Functions shown;
  bool function_failed = false;
  for (const v1::FunctionResult& function : module.functions()) {
    if (options.all_functions || function.reached() || function.has_error())
      shown.push_back(&function);
    function_failed |= function.has_error();
  }
  AppendTable(shown, style, out);
  if (const size_t hidden = module.functions_size() - shown.size(); hidden > 0) {
    out += style.Paint(Tone::kDim, absl::StrCat("  and ", Count(hidden, "function"),
                                                " that no entry point reaches (--all)\n"));
  }
  if (module.has_error() && !function_failed) out += ErrorText(module.error(), "", style);
  for (const v1::FunctionResult* function : shown) {
    const std::string subject = function->demangled_name() + ": ";
    if (function->has_error()) out += ErrorText(function->error(), subject, style);
    for (v1::Note note : function->notes()) {
      note.set_message(subject + note.message());
      absl::StrAppend(&out, "  ", NoteText(note, style), "\n");
    }
  }
  AppendAnalysis(shown, options, out);
  if (options.details || options.values || options.isa) {
    for (const v1::FunctionResult* function : shown) AppendFunction(*function, options, out);
  }
  return out;
}

std::string LlcArguments(const v1::Target& target) {
  std::string text;
  if (!target.triple().empty()) absl::StrAppend(&text, " -mtriple=", target.triple());
  if (!target.cpu().empty()) absl::StrAppend(&text, " -mcpu=", target.cpu());
  if (!target.features().empty()) absl::StrAppend(&text, " -mattr=", target.features());
  absl::StrAppend(&text, " -O", target.opt_level(), target.global_isel() ? " -global-isel" : "");
  for (const std::string& option : target.llc_options()) absl::StrAppend(&text, " ", option);
  if (!target.variant().empty()) absl::StrAppend(&text, " [", target.variant(), "]");
  return text.substr(1);
}

std::string NoteText(const v1::Note& note, const Style& style) {
  std::string label = style.Paint(Tone::kDim, "note:");
  if (note.kind() == v1::Note::KIND_WARNING) label = style.Paint(Tone::kWarning, "warning:");
  if (note.not_what_ships()) label = style.Paint(Tone::kWarning, "not what ships:");
  return absl::StrCat(label, " ", OneLine(note.message()));
}

void ReportTotals::Add(const v1::ModuleResult& module) {
  ++modules_;
  failed_modules_ += module.has_error() ? 1 : 0;
  functions_ += module.functions_size();
}

std::string ReportTotals::Text(const v1::Work& work, const Style& style) const {
  std::string text = absl::StrFormat("%s, %s: %d compiled, %d reused", Count(modules_, "module"),
                                     Count(functions_, "function"), work.compiled_functions(),
                                     work.reused_functions());
  if (failed_modules_ > 0) {
    absl::StrAppend(&text, "; ",
                    style.Paint(Tone::kBad, Count(failed_modules_, "module") + " failed"));
  }
  return text + "\n";
}

}  // namespace lanewise
