// lanewise-engine: the one program that links LLVM. See proto/engine_process.h.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>

#include "absl/strings/numbers.h"
#include "llvm/Support/ErrorHandling.h"
#include "proto/engine_process.h"
#include "worker/engine/request_loop.h"
#include "worker/engine/sandbox.h"

// See `kEngineNoteName`.
asm(R"(.pushsection .note.lanewise, "a", %note
       .balign 4
       .long 9, 0, 1
       .asciz "Lanewise"
       .balign 4
       .popsection)");

int main(int argc, char** argv) {
  using lanewise::EngineProgress;
  uint32_t max_mib = 0;
  void* progress = mmap(nullptr, sizeof(EngineProgress), PROT_READ | PROT_WRITE, MAP_SHARED,
                        lanewise::kEngineProgressFd, 0);
  if (argc != 2 || !absl::SimpleAtoi(argv[1], &max_mib) || progress == MAP_FAILED) {
    std::fputs("lanewise-engine is started by lanewise, not by hand\n", stderr);
    return 2;
  }
  close(lanewise::kEngineProgressFd);
  // An engine that hangs would not notice its socket close.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A sanitizer's handler cannot work in the sandbox, and would hide the signal.
  std::signal(SIGSEGV, SIG_DFL);

  // LLVM frees and allocates the same memory for each function; returning it costs page faults.
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TOP_PAD, 2 << 20);
  std::set_new_handler([] { _exit(lanewise::kEngineOutOfMemory); });
  llvm::install_bad_alloc_error_handler(
      [](void*, const char*, bool) { _exit(lanewise::kEngineOutOfMemory); });

  lanewise::ServeTasks(lanewise::kEngineSocketFd, *static_cast<EngineProgress*>(progress),
                       lanewise::EnterSandbox(max_mib));
  _exit(0);
}
