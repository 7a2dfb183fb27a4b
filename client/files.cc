#include "client/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "proto/digest.h"
#include "proto/status.h"

namespace lanewise {

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  auto failed = [] {
    return absl::InvalidArgumentError(absl::StrFormat("cannot read it: %s", std::strerror(errno)));
  };
  // Standard input may be a socket, which cannot be opened by name.
  const int fd =
      path == "/dev/stdin" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return failed();
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat facts{};
  if (fstat(fd, &facts) != 0) return failed();
  RETURN_IF_ERROR(CheckModuleSize(facts.st_size));

  std::string bytes(facts.st_size + 1, '\0');
  for (size_t size = 0;;) {
    if (size == bytes.size()) bytes.resize(std::min(size * 2 + 65536, kMaxModuleBytes + 1));
    const ssize_t got = read(fd, bytes.data() + size, bytes.size() - size);
    if (got < 0) return failed();
    size += got;
    RETURN_IF_ERROR(CheckModuleSize(size));
    if (got == 0) {
      bytes.resize(size);
      return bytes;
    }
  }
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::error_code error;
  const auto type = std::filesystem::symlink_status(path, error).type();
  const bool replace =
      type == std::filesystem::file_type::regular || type == std::filesystem::file_type::not_found;
  const std::filesystem::path draft =
      replace ? absl::StrFormat("%s.%d.tmp", path.string(), getpid()) : path.string();
  std::ofstream file(draft, std::ios::binary);
  file.write(bytes.data(), bytes.size());
  file.close();
  if (file && (!replace || rename(draft.c_str(), path.c_str()) == 0)) return absl::OkStatus();
  const std::string why = std::strerror(errno);
  if (replace) std::filesystem::remove(draft, error);
  return absl::InvalidArgumentError(absl::StrFormat("cannot write %s: %s", path.string(), why));
}

}  // namespace lanewise
