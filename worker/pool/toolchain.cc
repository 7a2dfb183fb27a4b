#include "worker/pool/toolchain.h"

#include <elf.h>

#include <cstring>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "proto/status.h"

namespace lanewise {
namespace {

template <typename T>
bool ReadAt(std::istream& file, uint64_t offset, T* into, size_t bytes = sizeof(T)) {
  return file.seekg(offset).read(reinterpret_cast<char*>(into), bytes).good();
}

// The linker's hash of the whole program, from its GNU build-id note.
std::string BuildId(std::istream& file) {
  Elf64_Ehdr header;
  if (!ReadAt(file, 0, &header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    if (!ReadAt(file, header.e_phoff + (i * sizeof segment), &segment)) return "";
    if (segment.p_type != PT_NOTE) continue;
    auto padded = [](uint64_t size) { return (size + 3) & ~uint64_t{3}; };
    Elf64_Nhdr note;
    for (uint64_t at = segment.p_offset;
         at < segment.p_offset + segment.p_filesz && ReadAt(file, at, &note);
         at += padded(note.n_descsz)) {
      at += sizeof note + padded(note.n_namesz);
      if (note.n_type != NT_GNU_BUILD_ID || note.n_descsz > 64) continue;
      std::string id(note.n_descsz, '\0');
      return ReadAt(file, at, id.data(), id.size()) ? id : "";
    }
  }
  return "";
}

constexpr char kDefaultName[] = "llvm-22";

std::filesystem::path DefaultEngine() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "lanewise-engine";
}

absl::StatusOr<std::string> EngineFingerprint(const std::filesystem::path& engine) {
  std::ifstream file(engine, std::ios::binary);
  if (!file) {
    return absl::FailedPreconditionError(
        absl::StrFormat("cannot read the engine %s: %s", engine.string(), std::strerror(errno)));
  }
  std::string id = BuildId(file);
  if (id.empty()) {
    return absl::FailedPreconditionError(
        absl::StrFormat("%s is not an engine: it has no build id", engine.string()));
  }
  return absl::BytesToHexString(id);
}

}  // namespace

absl::StatusOr<Toolchain> Toolchains::Find(const std::string& name) const {
  if (!name.empty() && name != kDefaultName) {
    return absl::NotFoundError("there is no toolchain " + name +
                               ": `lanewise toolchains` lists them");
  }
  Toolchain toolchain{.name = kDefaultName, .engine = DefaultEngine()};
  ASSIGN_OR_RETURN(toolchain.fingerprint, EngineFingerprint(toolchain.engine));
  return toolchain;
}

v1::ListToolchainsResponse Toolchains::List() const {
  v1::ListToolchainsResponse list;
  v1::ListToolchainsResponse::Toolchain& entry = *list.add_toolchains();
  entry.set_name(kDefaultName);
  entry.set_is_default(true);
  entry.set_engine(DefaultEngine().string());
  const absl::StatusOr<Toolchain> found = Find("");
  found.ok() ? entry.set_fingerprint(found->fingerprint)
             : entry.set_problem(std::string(found.status().message()));
  return list;
}

}  // namespace lanewise
