// The report for people.
#pragma once

#include <string>

#include "client/report/style.h"
#include "lanewise/v1/report.pb.h"

namespace lanewise {

struct TextOptions {
  Style style;
  bool all_functions = false;  // Also those that no entry point reaches.
  bool details = false;        // Every metric and finding of each function.
  bool values = false;
  bool isa = false;
};

std::string ModuleText(const v1::ModuleResult& module, const TextOptions& options);

// The effective options, as llc's arguments.
std::string LlcArguments(const v1::Target& target);

// One line, such as "note: ...", for a note on a module or a function.
std::string NoteText(const v1::Note& note, const Style& style);

// Adds up modules for the report's last line.
class ReportTotals {
 public:
  void Add(const v1::ModuleResult& module);
  std::string Text(const v1::Work& work, const Style& style) const;

  size_t functions() const { return functions_; }
  size_t failed_modules() const { return failed_modules_; }

 private:
  size_t modules_ = 0;
  size_t failed_modules_ = 0;
  size_t functions_ = 0;
};

}  // namespace lanewise
