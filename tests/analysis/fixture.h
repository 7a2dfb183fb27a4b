// Runs snippets and the files of tests/cases through the real service.
#pragma once

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "lanewise/v1/report.pb.h"

namespace lanewise {

struct With {
  std::string gpu = "gfx900";
  bool global_isel = false;
  v1::Stage stage = v1::STAGE_INPUT;
  std::string features;
  std::string llc_option;
  std::string function;  // Empty means the module's last.
};

// `text` is IR without a triple, or machine IR. A missing function or value throws.
v1::FunctionResult Analyze(const std::string& text, const With& with = {});
v1::FunctionResult AnalyzeCase(const std::string& file, const With& with = {});

// A kernel whose entry block begins with the lane's number in %id.
std::string Kernel(const std::string& body, const std::string& attributes = "");
// A function in machine IR whose first block begins with a divergent %id and a uniform %n.
std::string MachineFunction(const std::string& body);

// A verdict in short, such as "uniform", "divergent JOIN" or "divergent OPERAND mask !LANE_MASK".
// The word in capitals is the kind of the cause, and the one after "!" that of the disagreement.
std::string Verdict(const v1::Value& value);
std::string Verdict(const v1::FunctionResult& function, const std::string& value);
std::string BranchVerdict(const v1::FunctionResult& function, const std::string& block);

// Checks each line that ends in "; is VERDICT" against the verdict on the first value it names.
void ExpectMarkedVerdicts(const std::string& text, const With& with = {});

// The verdicts on the results of the instructions whose text has `part`.
std::vector<std::string> VerdictsOn(const v1::FunctionResult& function, const std::string& part);

// The name of the source at which the chain of a value ends.
std::string Root(const v1::FunctionResult& function, const std::string& value);

// "SCALAR", "REMOVED", or the reason that the load is not scalar, such as "CLOBBERED".
std::string Outcome(const v1::FunctionResult& function, const std::string& load);

// "rule %value" for each finding, in order.
std::vector<std::string> Findings(const v1::FunctionResult& function);

// How often `part` occurs in the ISA.
int CountInIsa(const v1::FunctionResult& function, const std::string& part);

}  // namespace lanewise
