#include "worker/pool/engine_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/digest.h"
#include "proto/engine_process.h"
#include "proto/status.h"
#include "worker/pool/elf_file.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFingerprintDigits = 40;

std::string Identity(const fs::path& path, const ElfFile& elf) {
  std::error_code ignored;
  // LLVM's build asks for no build id, so only some compilers give its libraries one.
  const std::string version =
      elf.build_id.empty()
          ? absl::StrCat(fs::last_write_time(path, ignored).time_since_epoch().count())
          : elf.build_id;
  return absl::StrCat(version, " ", fs::file_size(path, ignored), "\n");
}

// An engine starts with no environment, so LD_LIBRARY_PATH plays no part.
absl::StatusOr<fs::path> FindLibrary(const std::string& name, std::vector<fs::path> directories) {
  directories.insert(
      directories.end(),
      {"/usr/local/lib", "/usr/lib/" LANEWISE_LIBRARY_ARCHITECTURE, "/usr/lib64", "/usr/lib"});
  for (const fs::path& directory : directories) {
    std::error_code ignored;
    if (fs::path path = directory / name; fs::exists(path, ignored)) return path;
  }
  return absl::FailedPreconditionError(
      absl::StrFormat("its engine needs %s, which is not in %s or the system's libraries", name,
                      directories.front().string()));
}

absl::Status AppendLibraries(const ElfFile& user, std::vector<fs::path> directories,
                             std::set<std::string>& seen, std::string& identity) {
  directories.insert(directories.begin(), user.library_directories.begin(),
                     user.library_directories.end());
  // The loader takes all of a file's libraries before any of theirs.
  std::vector<ElfFile> libraries;
  for (const std::string& name : user.needed_libraries) {
    if (name.find("libLLVM") == std::string::npos || !seen.insert(name).second) continue;
    ASSIGN_OR_RETURN(const fs::path path, FindLibrary(name, directories));
    ASSIGN_OR_RETURN(libraries.emplace_back(), ElfFile::Read(path));
    identity += Identity(path, libraries.back());
  }
  for (const ElfFile& library : libraries) {
    RETURN_IF_ERROR(AppendLibraries(library, directories, seen, identity));
  }
  return absl::OkStatus();
}

fs::path Resolved(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  return error ? path : real;
}

}  // namespace

absl::StatusOr<std::string> EngineFingerprint(const fs::path& engine) {
  const fs::path path = Resolved(engine);
  ASSIGN_OR_RETURN(const ElfFile elf, ElfFile::Read(path));
  if (std::ranges::count(elf.note_names, kEngineNoteName) == 0) {
    return absl::FailedPreconditionError(engine.string() + " is not a lanewise-engine");
  }
  std::string identity = Identity(path, elf);
  std::set<std::string> seen;
  RETURN_IF_ERROR(AppendLibraries(elf, {}, seen, identity));
  return ContentDigest(identity).substr(0, kFingerprintDigits);
}

std::optional<std::string> ChangedEngineInput(const fs::path& engine) {
  std::ifstream list(Resolved(engine).string() + ".inputs");
  int64_t bytes = 0;
  int64_t seconds = 0;
  for (std::string path; list >> bytes >> seconds && std::getline(list.ignore(), path);) {
    struct stat now = {};
    if (stat(path.c_str(), &now) != 0 || now.st_size != bytes || now.st_mtime != seconds) {
      return path;
    }
  }
  return std::nullopt;
}

}  // namespace lanewise
