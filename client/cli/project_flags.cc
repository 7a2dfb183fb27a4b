#include "client/cli/project_flags.h"

#include "absl/strings/str_split.h"
#include "client/config.h"
#include "client/project_inputs.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {

absl::StatusOr<std::string> Project::Name() const {
  if (!config.project().empty()) return config.project();
  return absl::InvalidArgumentError("pass --project, or set `project` in lanewise.toml");
}

std::vector<std::string> Project::Paths() const {
  std::vector<std::string> paths;
  for (const std::string& path : config.paths())
    paths.push_back((directory / path).lexically_normal());
  return paths;
}

void ProjectFlags::Declare(Flags& flags) {
  DeclareConfigOnly(flags);
  flags.Text("-p,--project", "NAME", name, "The project (default: that of lanewise.toml)");
}

void ProjectFlags::DeclareConfigOnly(Flags& flags) {
  flags.Group("Project");
  flags.Text("--config", "FILE", config, "In place of the nearest lanewise.toml");
}

absl::StatusOr<Project> ProjectFlags::Load() const {
  Project project;
  if (const std::filesystem::path file =
          config.empty() ? FindConfig(".") : std::filesystem::absolute(config);
      !file.empty()) {
    ASSIGN_OR_RETURN(project.config, ReadConfig(file));
    project.directory = file.parent_path();
  }
  if (!name.empty()) project.config.set_project(ValidText(name));
  return project;
}

void FilterFlags::Declare(Flags& flags) {
  flags.Group("Configuration");
  flags.Text("--gpu,--mcpu", "GPU", gpu, "Only this GPU");
  flags.Text("--toolchain", "NAME", toolchain, "Only this toolchain");
  flags.Choice("--selector", {"any", "dag", "global"}, selector, "Only this instruction selector");
  flags.Text("--configuration", "LABEL", configuration,
             "Only this one, as in \"gfx942 llvm-22 -O2\"");
}

v1::RunRef FilterFlags::ToRunRef(const std::string& run) const {
  v1::RunRef ref;
  ref.set_name(ValidText(run));
  v1::ConfigurationFilter& only = *ref.mutable_only();
  only.set_gpu(ValidText(gpu));
  only.set_toolchain(ValidText(toolchain));
  only.set_configuration(ValidText(configuration));
  if (selector != "any") only.set_global_isel(selector == "global");
  return ref;
}

absl::StatusOr<std::vector<Input>> RunInputs(std::span<const std::string> paths,
                                             std::span<const std::filesystem::path> roots,
                                             const CompileFlags& compile, const v1::Config& config,
                                             v1::Config::Matrix matrix) {
  v1::Options options = compile.ToOptions();
  if (matrix.toolchain().empty()) {
    for (const std::string& name : SplitList(options.toolchain())) matrix.add_toolchain(name);
  }
  if (compile.from_run_lines) {
    // Each line has its own options.
    v1::Config names_only;
    *names_only.mutable_identity() = config.identity();
    return ProjectInputs(compile.FindInputs(paths, options), roots, names_only, matrix);
  }
  for (const std::string& gpu : SplitList(options.mcpu())) matrix.add_mcpu(gpu);
  if (options.global_isel() && matrix.selector().empty()) matrix.add_selector("global");
  if (options.has_opt_level()) matrix.add_opt_level(options.opt_level());
  if (!options.mattr().empty()) matrix.add_mattr(options.mattr());
  if (!options.mtriple().empty()) matrix.set_mtriple(options.mtriple());
  if (options.retarget()) matrix.set_retarget(true);
  if (options.has_dynamic_lds_bytes()) matrix.set_dynamic_lds(options.dynamic_lds_bytes());
  // Those of the command line are in `options` already.
  if (!options.llc_options().empty()) matrix.add_llc_options("");
  return ProjectInputs(compile.FindInputs(paths, options), roots, config, matrix);
}

std::vector<std::string> SplitList(const std::string& text) {
  return absl::StrSplit(ValidText(text), ',', absl::SkipEmpty());
}

}  // namespace lanewise
