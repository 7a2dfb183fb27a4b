#include "worker/pool/engine_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "proto/engine_process.h"
#include "proto/notes.h"
#include "proto/status.h"

namespace lanewise {
namespace {

constexpr int kLoaderFailed = 127;  // The exit status for a missing shared library.

constexpr int kPollMilliseconds = 20;
constexpr int kBufferBytes = 64 << 10;

engine::Setup SetupFor(const engine::Assignment& assignment) {
  engine::Setup setup;
  setup.set_global_isel(assignment.task().options().global_isel());
  *setup.mutable_llc_options() = assignment.task().options().llc_options();
  return setup;
}

std::string KindOf(const engine::Assignment& assignment) {
  return absl::StrFormat("%s %d %d %s", assignment.fingerprint(), assignment.submission(),
                         assignment.limits().max_task_mib(),
                         SetupFor(assignment).SerializeAsString());
}

void AppendDelimited(const google::protobuf::MessageLite& message, std::string& bytes) {
  google::protobuf::io::StringOutputStream out(&bytes);
  google::protobuf::util::SerializeDelimitedToZeroCopyStream(message, &out);
}

// Moves a descriptor clear of those that the engine expects, so that placing one cannot close
// another.
FileDescriptor Raised(const FileDescriptor& low) {
  return FileDescriptor(fcntl(low.get(), F_DUPFD_CLOEXEC, kEngineProgressFd + 1));
}

}  // namespace

// The socket, for the length of one task.
class EngineProcess::Channel : public google::protobuf::io::CopyingInputStream {
 public:
  enum class End { kNone, kTimeLimit, kCancelled };

  Channel(int socket, absl::Duration limit, const std::function<bool()>& cancelled)
      : socket_(socket), deadline_(absl::Now() + limit), cancelled_(cancelled) {}

  // If the engine has gone, what it said last can still be read.
  void Write(std::string_view bytes) {
    while (!bytes.empty() && Wait(POLLOUT)) {
      ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent < 0 && errno != EAGAIN) return;
      bytes.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }

  int Read(void* buffer, int size) override {
    return Wait(POLLIN) ? recv(socket_, buffer, size, MSG_DONTWAIT) : -1;
  }

  End end() const { return end_; }

 private:
  bool Wait(int16_t event) {
    pollfd request = {.fd = socket_, .events = event};
    while (end_ == End::kNone) {
      const bool ready = poll(&request, 1, kPollMilliseconds) > 0;
      const absl::Time now = absl::Now();
      if (now >= deadline_) end_ = End::kTimeLimit;
      if (now - asked_ >= absl::Milliseconds(kPollMilliseconds)) {
        asked_ = now;
        if (cancelled_()) end_ = End::kCancelled;
      }
      if (ready && end_ == End::kNone) return true;
    }
    return false;
  }

  int socket_;
  absl::Time deadline_;
  const std::function<bool()>& cancelled_;
  absl::Time asked_ = absl::Now();
  End end_ = End::kNone;
};

absl::StatusOr<std::unique_ptr<EngineProcess>> EngineProcess::Start(
    const std::filesystem::path& program, const engine::Assignment& first) {
  std::unique_ptr<EngineProcess> process(new EngineProcess);
  process->program_ = program;
  RETURN_IF_ERROR(process->Spawn(first));
  return process;
}

absl::Status EngineProcess::Spawn(const engine::Assignment& first) {
  auto failed = [&](int error) {
    return absl::UnavailableError(
        absl::StrFormat("cannot start %s: %s", program_.string(), std::strerror(error)));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return failed(errno);
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor far_end = Raised(FileDescriptor(ends[1]));
  progress_ = Raised(FileDescriptor(memfd_create("progress", MFD_CLOEXEC)));
  log_ = Raised(FileDescriptor(memfd_create("log", MFD_CLOEXEC)));
  if (ftruncate(progress_.get(), sizeof(EngineProgress)) != 0) return failed(errno);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, log_.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, far_end.get(), kEngineSocketFd);
  posix_spawn_file_actions_adddup2(&actions, progress_.get(), kEngineProgressFd);
  posix_spawn_file_actions_addclosefrom_np(&actions, kEngineProgressFd + 1);
  // In its own process group, Ctrl-C at the terminal does not look like a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::string path = program_.string();
  std::string max_mib = std::to_string(first.limits().max_task_mib());
  std::array<char*, 3> arguments = {path.data(), max_mib.data(), nullptr};
  // None of our environment, which may hold secrets. LLVM chases pointers all over its heap, and
  // huge pages spare it most page faults and TLB misses.
  std::string tunables = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
  std::array<char*, 2> environment = {tunables.data(), nullptr};
  const int error =
      posix_spawn(&pid_, path.c_str(), &actions, &attributes, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    pid_ = 0;
    return failed(error);
  }
  kind_ = KindOf(first);
  AppendDelimited(SetupFor(first), unsent_setup_);
  return absl::OkStatus();
}

EngineProcess::~EngineProcess() {
  if (pid_ != 0) Reap();
}

bool EngineProcess::Suits(const engine::Assignment& assignment) const {
  pollfd idle = {.fd = socket_.get(), .events = POLLIN};
  return pid_ != 0 && kind_ == KindOf(assignment) && poll(&idle, 1, 0) == 0;
}

engine::Outcome EngineProcess::Run(const engine::Assignment& assignment,
                                   const std::function<bool()>& cancelled) {
  const v1::Limits& limits = assignment.limits();
  Channel channel(socket_.get(), absl::Seconds(limits.max_task_seconds()), cancelled);
  const bool is_new = !unsent_setup_.empty();
  std::string request = std::exchange(unsent_setup_, "");
  AppendDelimited(assignment.task(), request);
  channel.Write(std::exchange(request, ""));

  engine::Outcome outcome;
  google::protobuf::io::CopyingInputStreamAdaptor in(&channel, kBufferBytes);
  for (engine::Event event;
       !outcome.has_failure() &&
       google::protobuf::util::ParseDelimitedFromZeroCopyStream(&event, &in, nullptr);
       event.Clear()) {
    if (event.has_done()) return outcome;
    if (event.has_plan()) outcome.mutable_plan()->Swap(event.mutable_plan());
    if (event.has_update()) outcome.add_updates()->Swap(event.mutable_update());
    if (event.has_emitted()) outcome.mutable_emitted()->Swap(event.mutable_emitted());
    if (event.has_fatal()) outcome.mutable_failure()->Swap(event.mutable_fatal());
  }

  const int status = Reap();
  if (!is_new && WIFEXITED(status) && WEXITSTATUS(status) == kEngineUnsuited) {
    const absl::Status restarted = Spawn(assignment);
    if (restarted.ok()) return Run(assignment, cancelled);
    *outcome.mutable_failure() =
        MakeError(v1::Error::KIND_SERVICE, std::string(restarted.message()));
    return outcome;
  }
  uint32_t function = 0;
  if (pread(progress_.get(), &function, sizeof function, 0) > 0 && function != 0) {
    outcome.set_suspect(function - 1);
  }
  if (outcome.has_failure()) return outcome;
  if (channel.end() == Channel::End::kTimeLimit) {
    *outcome.mutable_failure() = MakeError(
        v1::Error::KIND_TIME_LIMIT,
        absl::StrFormat("the engine passed its time limit of %d s: --max-task-seconds raises it",
                        limits.max_task_seconds()));
  } else {
    *outcome.mutable_failure() = DescribeDeath(status, limits);
  }
  return outcome;
}

// An engine that has begun to exit keeps its own status.
int EngineProcess::Reap() {
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
  return status;
}

v1::Error EngineProcess::DescribeDeath(int status, const v1::Limits& limits) const {
  if (WIFEXITED(status) && WEXITSTATUS(status) == kEngineOutOfMemory) {
    return MakeError(
        v1::Error::KIND_MEMORY_LIMIT,
        absl::StrFormat("the engine passed its memory limit of %d MiB: --max-task-mib raises it",
                        limits.max_task_mib()));
  }
  std::string message = absl::StrFormat("the engine exited with status %d", WEXITSTATUS(status));
  if (WIFSIGNALED(status)) {
    const char* name = sigabbrev_np(WTERMSIG(status));
    message = absl::StrFormat("the engine died of signal %d (SIG%s)", WTERMSIG(status),
                              name != nullptr ? name : "?");
  }
  // An assertion or the dynamic loader says why on standard error.
  std::string tail(500, '\0');
  const off_t size = lseek(log_.get(), 0, SEEK_END);
  const off_t from = std::max<off_t>(0, size - std::ssize(tail));
  tail.resize(std::max<ssize_t>(0, pread(log_.get(), tail.data(), tail.size(), from)));
  absl::StripAsciiWhitespace(&tail);
  if (!tail.empty()) message += ", after printing: " + tail.substr(tail.rfind('\n') + 1);
  const bool crashed = WIFSIGNALED(status)
                           ? WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM
                           : WEXITSTATUS(status) != kLoaderFailed;
  return MakeError(crashed ? v1::Error::KIND_CRASH : v1::Error::KIND_SERVICE, message);
}

}  // namespace lanewise
