#include "worker/pool/elf_file.h"

#include <elf.h>

#include <cstring>
#include <fstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace lanewise {
namespace {

constexpr uint32_t kMaxBuildIdBytes = 64;

template <typename T>
bool ReadAt(std::istream& file, uint64_t offset, T* into, size_t bytes = sizeof(T)) {
  return file.seekg(offset).read(reinterpret_cast<char*>(into), bytes).good();
}

std::string StringAt(std::istream& file, uint64_t offset) {
  std::string text;
  std::getline(file.seekg(offset), text, '\0');
  return text;
}

void ReadNotes(std::istream& file, const Elf64_Phdr& segment, ElfFile& elf) {
  const uint64_t mask = segment.p_align == 8 ? 7 : 3;
  auto aligned = [&](uint64_t offset) { return (offset + mask) & ~mask; };
  Elf64_Nhdr note;
  for (uint64_t at = segment.p_offset;
       at < segment.p_offset + segment.p_filesz && ReadAt(file, at, &note);
       at = aligned(at + note.n_descsz)) {
    const std::string& name = elf.note_names.emplace_back(StringAt(file, at + sizeof note));
    at = aligned(at + sizeof note + note.n_namesz);
    if (name == "GNU" && note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= kMaxBuildIdBytes) {
      elf.build_id.resize(note.n_descsz);
      ReadAt(file, at, elf.build_id.data(), note.n_descsz);
    }
  }
}

void ReadDynamic(std::istream& file, const Elf64_Phdr& dynamic,
                 const std::vector<Elf64_Phdr>& segments, const std::string& origin, ElfFile& elf) {
  std::vector<Elf64_Dyn> entries;
  uint64_t strings = 0;
  Elf64_Dyn entry;
  file.seekg(dynamic.p_offset);
  while (entries.size() < dynamic.p_filesz / sizeof entry &&
         file.read(reinterpret_cast<char*>(&entry), sizeof entry) && entry.d_tag != DT_NULL) {
    entries.push_back(entry);
    if (entry.d_tag != DT_STRTAB) continue;
    for (const Elf64_Phdr& segment : segments) {
      const uint64_t within = entry.d_un.d_ptr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && within < segment.p_filesz) {
        strings = segment.p_offset + within;
      }
    }
  }
  for (const auto& [tag, value] : entries) {
    if (tag == DT_NEEDED) elf.needed_libraries.push_back(StringAt(file, strings + value.d_val));
    if (tag != DT_RUNPATH && tag != DT_RPATH) continue;
    for (absl::string_view directory :
         absl::StrSplit(StringAt(file, strings + value.d_val), ':', absl::SkipEmpty())) {
      elf.library_directories.emplace_back(
          absl::StrReplaceAll(directory, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}}));
    }
  }
}

}  // namespace

absl::StatusOr<ElfFile> ElfFile::Read(const std::filesystem::path& path) {
  auto problem = [&](const std::string& what) {
    return absl::FailedPreconditionError(
        absl::StrFormat("cannot read %s: %s", path.string(), what));
  };
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return problem(error ? error.message() : "it is not a file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) return problem(std::strerror(errno));
  Elf64_Ehdr header;
  if (!ReadAt(file, 0, &header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return problem("it is not a 64-bit ELF program or library");
  }
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  ReadAt(file, header.e_phoff, segments.data(), segments.size() * sizeof(Elf64_Phdr));
  ElfFile elf;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE) ReadNotes(file, segment, elf);
    if (segment.p_type == PT_DYNAMIC) {
      ReadDynamic(file, segment, segments, path.parent_path().string(), elf);
    }
  }
  if (!file) return problem("it is damaged or cut short");
  return elf;
}

}  // namespace lanewise
