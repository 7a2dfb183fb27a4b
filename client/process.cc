#include "client/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "client/files.h"

namespace lanewise {

absl::StatusOr<std::string> OutputOf(std::vector<std::string> command, bool shown) {
  const int output = memfd_create("output", MFD_CLOEXEC);
  const int errors = memfd_create("errors", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup release = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(output);
    close(errors);
  };
  posix_spawn_file_actions_adddup2(&actions, shown ? STDERR_FILENO : output, STDOUT_FILENO);
  if (!shown) posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t pid = 0;
  if (int error =
          posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ)) {
    return absl::NotFoundError("cannot run " + command[0] + ": " + std::strerror(error));
  }
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  absl::StatusOr<std::string> text =
      ReadFile("/proc/self/fd/" + std::to_string(status == 0 ? output : errors));
  if (status == 0 || !text.ok()) return text;
  return absl::UnknownError(absl::StripAsciiWhitespace(*text));
}

}  // namespace lanewise
