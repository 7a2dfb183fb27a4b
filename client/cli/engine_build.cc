#include "client/cli/engine_build.h"

#include "absl/strings/str_format.h"
#include "client/environment.h"
#include "client/process.h"
#include "proto/status.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

absl::Status RunCmake(std::vector<std::string> arguments, const char* failure) {
  arguments.insert(arguments.begin(), "cmake");
  const absl::Status status = OutputOf(std::move(arguments), /*shown=*/true).status();
  return status.ok() || absl::IsNotFound(status) ? status : absl::InvalidArgumentError(failure);
}

absl::StatusOr<fs::path> FindLlvmConfig(const fs::path& llvm) {
  std::error_code ignored;
  for (const char* below : {"lib/cmake/llvm", "lib64/cmake/llvm", "."}) {
    if (fs::exists(llvm / below / "LLVMConfig.cmake", ignored)) {
      return fs::canonical(llvm / below, ignored);
    }
  }
  return absl::InvalidArgumentError(
      llvm.string() +
      " is not an LLVM build tree or installation: it has no lib/cmake/llvm/LLVMConfig.cmake");
}

}  // namespace

absl::Status ConfigureEngine(const EngineBuildOptions& options, const fs::path& build) {
  ASSIGN_OR_RETURN(const fs::path config, FindLlvmConfig(options.llvm));
  std::error_code ignored;
  fs::path source = options.source;
  if (source.empty()) {
    const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
    source = prefix / "share/lanewise/source";
    if (!fs::exists(source, ignored)) source = LANEWISE_SOURCE_DIR;
  }
  if (!fs::exists(source / "cmake/Llvm.cmake", ignored)) {
    return absl::InvalidArgumentError("Lanewise's sources are not in " + source.string() +
                                      ": pass --source DIR");
  }
  std::vector<std::string> arguments = {
      "-S" + source.string(), "-B" + build.string(),       "-GNinja",
      "--log-level=WARNING",  "-DLANEWISE_ENGINE_ONLY=ON", "-DLLVM_DIR=" + config.string()};
  if (Environment("CXX").empty() && fs::exists(LANEWISE_COMPILER, ignored)) {
    arguments.emplace_back("-DCMAKE_CXX_COMPILER=" LANEWISE_COMPILER);
    arguments.emplace_back("-DCMAKE_EXE_LINKER_FLAGS=" LANEWISE_LINKER_FLAGS);
  }
  arguments.insert(arguments.end(), options.cmake_options.begin(), options.cmake_options.end());
  return RunCmake(std::move(arguments), "CMake could not set up the engine's build: see above");
}

absl::StatusOr<fs::path> BuildEngine(const fs::path& build) {
  // Ninja would miss a library that was replaced by an older file.
  fs::path engine = build / "bin/lanewise-engine";
  std::error_code ignored;
  fs::remove(engine, ignored);
  RETURN_IF_ERROR(RunCmake({"--build", build.string()},
                           "the engine did not build against this LLVM: see above"));
  return engine;
}

}  // namespace lanewise
