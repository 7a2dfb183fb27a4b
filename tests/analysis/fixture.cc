#include "tests/analysis/fixture.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "tests/support/embedded.h"

namespace lanewise {
namespace {

// Leaves out the prefix that the enum's values share.
std::string Short(const std::string& name) { return name.substr(name.find('_') + 1); }

const v1::Value& Named(const google::protobuf::RepeatedPtrField<v1::Value>& values,
                       const std::string& name) {
  for (const v1::Value& value : values) {
    if (value.name() == name) return value;
  }
  throw std::runtime_error("nothing is named " + name);
}

}  // namespace

v1::FunctionResult Analyze(const std::string& text, const With& with) {
  static const EmbeddedService service;
  v1::Options options = ForGpu(with.gpu);
  options.set_global_isel(with.global_isel);
  options.set_stage(with.stage);
  options.set_mattr(with.features);
  if (!with.llc_option.empty()) options.add_llc_options(with.llc_option);
  const v1::ModuleResult module = service.Analyze(text, options);
  if (!with.function.empty() || module.functions().empty())
    return FunctionNamed(module, with.function);
  return *module.functions().rbegin();
}

v1::FunctionResult AnalyzeCase(const std::string& file, const With& with) {
  std::ostringstream text;
  text << std::ifstream(LANEWISE_SOURCE_DIR "/tests/cases/" + file).rdbuf();
  return Analyze(text.str(), with);
}

std::string Kernel(const std::string& body, const std::string& attributes) {
  return "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n, i1 %c) " +
         attributes + " {\nentry:\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n" + body +
         "\n}\n";
}

std::string MachineFunction(const std::string& body) {
  return "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $sgpr0\n"
         "    %id:vgpr_32 = COPY $vgpr0\n    %n:sreg_32 = COPY $sgpr0" +
         body + "\n    S_ENDPGM 0\n...\n";
}

std::string Verdict(const v1::Value& value) {
  std::string text = value.uniformity() == v1::UNIFORMITY_DIVERGENT ? "divergent" : "uniform";
  if (value.has_cause()) text += " " + Short(v1::Cause::Kind_Name(value.cause().kind()));
  if (value.lane_mask()) text += " mask";
  if (value.uniformity() != value.compiler_uniformity()) {
    text += " !" + Short(v1::Disagreement_Name(value.disagreement()));
  }
  return text;
}

std::string Verdict(const v1::FunctionResult& function, const std::string& value) {
  return Verdict(Named(function.values(), value));
}

std::string BranchVerdict(const v1::FunctionResult& function, const std::string& block) {
  return Verdict(Named(function.branches(), block));
}

void ExpectMarkedVerdicts(const std::string& text, const With& with) {
  const v1::FunctionResult function = Analyze(text, with);
  int marks = 0;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    const size_t mark = line.find("; is ");
    if (mark == std::string::npos) continue;
    const size_t start = line.find('%');
    const std::string name = line.substr(start, line.find_first_of(" :", start) - start);
    EXPECT_EQ(Verdict(function, name), line.substr(mark + 5)) << line;
    ++marks;
  }
  EXPECT_GT(marks, 0);
}

std::vector<std::string> VerdictsOn(const v1::FunctionResult& function, const std::string& part) {
  std::vector<std::string> verdicts;
  for (const v1::Value& value : function.values()) {
    if (absl::StrContains(value.text(), part)) verdicts.push_back(Verdict(value));
  }
  return verdicts;
}

std::string Root(const v1::FunctionResult& function, const std::string& value) {
  const v1::Value* step = &Named(function.values(), value);
  while (step->cause().kind() != v1::Cause::KIND_SOURCE) {
    step = step->cause().has_branch() ? &Named(function.branches(), step->cause().branch())
                                      : &Named(function.values(), step->cause().operand());
  }
  return step->name();
}

std::string Outcome(const v1::FunctionResult& function, const std::string& load) {
  for (const v1::Load& each : function.loads()) {
    if (each.value().name() != load) continue;
    return Short(each.has_reason() ? v1::Load::Reason_Name(each.reason())
                                   : v1::Load::Outcome_Name(each.outcome()));
  }
  throw std::runtime_error("no load is named " + load + ": " + function.error().message());
}

std::vector<std::string> Findings(const v1::FunctionResult& function) {
  std::vector<std::string> findings;
  for (const v1::Finding& finding : function.findings()) {
    findings.push_back(finding.rule() + " " + finding.value());
  }
  return findings;
}

int CountInIsa(const v1::FunctionResult& function, const std::string& part) {
  return std::vector<std::string>(absl::StrSplit(function.isa(), part)).size() - 1;
}

}  // namespace lanewise
