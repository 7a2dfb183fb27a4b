#include "worker/engine/sandbox.h"

#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <string>

#include "llvm/Support/Compiler.h"
#include "proto/engine_process.h"

#if LLVM_ADDRESS_SANITIZER_BUILD
#include <sanitizer/allocator_interface.h>
#endif

namespace lanewise {
namespace {

absl::Status Failed(const char* what, int error) {
  return absl::InternalError(std::string("the engine cannot confine itself: ") + what + ": " +
                             std::strerror(error));
}

#if LLVM_ADDRESS_SANITIZER_BUILD
// The sanitizer has reserved terabytes of address space, so count what is allocated.
bool LimitMemory(uint64_t bytes) {
  static const uint64_t limit = bytes;
  return __sanitizer_install_malloc_and_free_hooks(
      [](const volatile void*, size_t) {
        if (__sanitizer_get_current_allocated_bytes() > limit) _exit(kEngineOutOfMemory);
      },
      [](const volatile void*) {});
}
#else
bool LimitMemory(uint64_t bytes) {
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = memory.rlim_max = std::min<rlim_t>(memory.rlim_max, bytes);
  return setrlimit(RLIMIT_AS, &memory) == 0;
}
#endif

}  // namespace

absl::Status EnterSandbox(uint64_t max_mib) {
  const rlimit none = {0, 0};
  const rlimit log = {1 << 20, 1 << 20};  // Standard error is a file in memory.
  std::signal(SIGXFSZ, SIG_IGN);
  if (setrlimit(RLIMIT_CORE, &none) != 0 || setrlimit(RLIMIT_FSIZE, &log) != 0) {
    return Failed("setrlimit", errno);
  }

  const std::unique_ptr<void, decltype(&seccomp_release)> filter(
      seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  if (filter == nullptr) return Failed("seccomp", ENOSYS);
  for (int call : {SCMP_SYS(brk),          SCMP_SYS(clock_gettime),  SCMP_SYS(close),
                   SCMP_SYS(exit_group),   SCMP_SYS(futex),          SCMP_SYS(getpid),
                   SCMP_SYS(getrandom),    SCMP_SYS(gettid),         SCMP_SYS(lseek),
                   SCMP_SYS(madvise),      SCMP_SYS(mmap),           SCMP_SYS(mprotect),
                   SCMP_SYS(mremap),       SCMP_SYS(munmap),         SCMP_SYS(read),
                   SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
                   SCMP_SYS(sigaltstack),  SCMP_SYS(write)}) {
    if (int error = seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0)) {
      return Failed("seccomp", -error);
    }
  }
  // abort() signals its own process.
  const scmp_arg_cmp itself = {
      .arg = 0, .op = SCMP_CMP_EQ, .datum_a = static_cast<uint64_t>(getpid())};
  int error = seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1, &itself);
  if (error != 0) return Failed("seccomp", -error);
  // Last, because a low limit would otherwise look like a fault of seccomp.
  if (!LimitMemory(max_mib << 20)) return Failed("setrlimit", errno);
  error = seccomp_load(filter.get());
  return error == 0 ? absl::OkStatus() : Failed("seccomp", -error);
}

}  // namespace lanewise
