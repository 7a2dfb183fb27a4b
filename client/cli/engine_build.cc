#include "client/cli/engine_build.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "absl/strings/str_format.h"
#include "client/cli/environment.h"
#include "proto/status.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

absl::Status RunCmake(std::vector<std::string> arguments, const char* failure) {
  arguments.insert(arguments.begin(), "cmake");
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "cmake", &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    return absl::FailedPreconditionError(
        absl::StrFormat("cannot run cmake, which builds the engine: %s", std::strerror(error)));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? absl::OkStatus() : absl::InvalidArgumentError(failure);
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
  const fs::path source = options.source.empty() ? LANEWISE_SOURCE_DIR : options.source;
  std::error_code ignored;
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
