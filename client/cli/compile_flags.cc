#include "client/cli/compile_flags.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/cli/terminal.h"
#include "client/run_lines.h"
#include "proto/text.h"

namespace lanewise {

void CompileFlags::Declare(Flags& flags) {
  DeclareForOneModule(flags);
  flags.Switch("--from-run-lines", from_run_lines,
               "Take LLVM's tests, and compile each as its llc RUN lines say");
}

void CompileFlags::DeclareForOneModule(Flags& flags) {
  flags.Group("Target");
  flags.Text("--mcpu,--gpu", "GPU", mcpu,
             "Such as gfx942 or gfx90a:xnack+ (default: the module's)");
  flags.Text("--mtriple", "TRIPLE", mtriple, "Replace the module's triple");
  flags.List("--mattr", "FEATURES", mattr, "Such as +wavefrontsize64,-xnack");
  flags.Number("-O", "LEVEL", opt_level, 0, 3, "Codegen's optimisation level (default: 3)");
  flags.Switch("--global-isel", global_isel, "Select instructions with GlobalISel");
  flags.Switch("--verify-machineinstrs", verify_machine_code, "Check the code after each pass");
  flags.List("--llc-option", "OPTION", llc_options,
             "Any other llc option, such as -fp-contract=fast");
  flags.Text("--toolchain", "NAME", toolchain, "The LLVM to use; see `lanewise toolchains`");
  flags.Switch("--retarget", retarget, "Compile for --mcpu although the module names another GPU");
  flags.Number("--dynamic-lds", "BYTES", dynamic_lds, 0, UINT32_MAX,
               "The LDS that kernels are given at launch");
}

v1::Options CompileFlags::ToOptions() const {
  v1::Options options;
  options.set_mcpu(ValidText(mcpu));
  options.set_mtriple(ValidText(mtriple));
  options.set_mattr(ValidText(absl::StrJoin(mattr, ",")));
  if (opt_level) options.set_opt_level(*opt_level);
  options.set_global_isel(global_isel);
  for (const std::string& option : llc_options) options.add_llc_options(ValidText(option));
  if (verify_machine_code) options.add_llc_options("-verify-machineinstrs");
  options.set_toolchain(ValidText(toolchain));
  options.set_retarget(retarget);
  if (dynamic_lds) options.set_dynamic_lds_bytes(*dynamic_lds);
  return options;
}

std::vector<Input> CompileFlags::FindInputs(std::span<const std::string> paths,
                                            const v1::Options& options) const {
  std::vector<Input> inputs = lanewise::FindInputs(paths, options);
  if (!from_run_lines || inputs.empty()) return inputs;
  RunLineCounts counts;
  inputs = FollowRunLines(inputs, counts);
  PrintNotice(counts.Text());
  if (inputs.empty()) {
    inputs.push_back({.name = ValidText(absl::StrJoin(paths, " ")),
                      .source = absl::InvalidArgumentError(
                          "there is no AMDGPU llc RUN line that can be followed")});
  }
  return inputs;
}

void StageFlag::Declare(Flags& flags) {
  flags.Choice("--stage", {"input", "selected", "machine"}, name,
               "Where in the pipeline the values are");
}

v1::Stage StageFlag::ToStage() const {
  v1::Stage stage = v1::STAGE_INPUT;
  v1::Stage_Parse("STAGE_" + absl::AsciiStrToUpper(name), &stage);
  return stage;
}

}  // namespace lanewise
