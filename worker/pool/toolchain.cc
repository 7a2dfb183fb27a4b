#include "worker/pool/toolchain.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proto/status.h"
#include "proto/text.h"
#include "worker/pool/engine_files.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

constexpr char kDefaultName[] = "llvm-22";
constexpr std::string_view kEnginePrefix = "lanewise-engine-";
constexpr char kLink[] = "engine";
constexpr size_t kMaxNameBytes = 64;

fs::path ProgramDirectory() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

bool IsName(const std::string& name) {
  return !name.empty() && name.size() <= kMaxNameBytes && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '+';
         });
}

std::vector<fs::path> Children(const fs::path& directory) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator it(directory, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    children.push_back(it->path());
  }
  return children;
}

absl::StatusOr<std::string> CurrentFingerprint(const std::string& name, const fs::path& engine) {
  if (std::optional<std::string> changed = ChangedEngineInput(engine)) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "its LLVM has changed since its engine was built (%s): run `lanewise toolchains update %s`",
        *changed, name));
  }
  return EngineFingerprint(engine);
}

absl::Status Failed(const char* what, const fs::path& path, const std::error_code& error) {
  return absl::FailedPreconditionError(
      absl::StrFormat("cannot %s %s: %s", what, path.string(), error.message()));
}

}  // namespace

std::map<std::string, fs::path> Toolchains::Engines() const {
  const fs::path beside = ProgramDirectory();
  std::map<std::string, fs::path> engines = {{kDefaultName, beside / "lanewise-engine"}};
  std::error_code not_a_link;
  for (const fs::path& directory : Children(registry_)) {
    const fs::path engine = fs::read_symlink(directory / kLink, not_a_link);
    if (!not_a_link) engines.emplace(directory.filename(), directory / engine);
  }
  for (const fs::path& file : Children(beside)) {
    const std::string name = file.filename();
    if (name.starts_with(kEnginePrefix) && !name.ends_with(".inputs")) {
      engines.emplace(name.substr(kEnginePrefix.size()), file);
    }
  }
  std::erase_if(engines, [](const auto& entry) { return !IsName(entry.first); });
  return engines;
}

absl::StatusOr<Toolchain> Toolchains::Find(const std::string& name) const {
  const std::map<std::string, fs::path> engines = Engines();
  const auto found = engines.find(name.empty() ? kDefaultName : name);
  if (found == engines.end()) {
    auto key = [](std::string* out, const auto& entry) { out->append(entry.first); };
    return absl::NotFoundError(
        absl::StrFormat("there is no toolchain %s, only %s: `lanewise toolchains add` makes one",
                        name, absl::StrJoin(engines, ", ", key)));
  }
  absl::StatusOr<std::string> fingerprint = CurrentFingerprint(found->first, found->second);
  if (!fingerprint.ok()) {
    return absl::FailedPreconditionError(ValidText(absl::StrFormat(
        "the toolchain %s cannot be used: %s", found->first, fingerprint.status().message())));
  }
  return Toolchain{
      .name = found->first, .engine = found->second, .fingerprint = *std::move(fingerprint)};
}

v1::ListToolchainsResponse Toolchains::List() const {
  v1::ListToolchainsResponse list;
  for (const auto& [name, engine] : Engines()) {
    v1::ListToolchainsResponse::Toolchain& entry = *list.add_toolchains();
    entry.set_name(name);
    entry.set_is_default(name == kDefaultName);
    entry.set_engine(ValidText(engine.string()));
    const absl::StatusOr<std::string> fingerprint = CurrentFingerprint(name, engine);
    fingerprint.ok() ? entry.set_fingerprint(*fingerprint)
                     : entry.set_problem(ValidText(std::string(fingerprint.status().message())));
  }
  return list;
}

absl::StatusOr<fs::path> Toolchains::Create(const std::string& name) const {
  if (!IsName(name)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a toolchain's name has up to %d letters, digits and -_.+, and begins with a letter or a "
        "digit",
        kMaxNameBytes));
  }
  if (Engines().contains(name)) {
    return absl::InvalidArgumentError("there is already a toolchain " + name);
  }
  if (registry_.empty()) return absl::InvalidArgumentError("HOME is not set");
  // An addition that was interrupted may have left a build.
  fs::path directory = registry_ / name;
  std::error_code error;
  fs::remove_all(directory, error);
  if (!error) fs::create_directories(directory, error);
  if (error) return Failed("create", directory, error);
  return directory;
}

absl::Status Toolchains::SetEngine(const std::string& name, const fs::path& engine) const {
  if (const absl::Status status = EngineFingerprint(engine).status(); !status.ok()) {
    return absl::InvalidArgumentError(status.message());
  }
  const fs::path link = registry_ / name / kLink;
  std::error_code error;
  const fs::path target = fs::absolute(engine, error);
  if (!error) fs::create_symlink(target, link, error);
  return error ? Failed("create", link, error) : absl::OkStatus();
}

absl::StatusOr<fs::path> Toolchains::Directory(const std::string& name) const {
  std::error_code ignored;
  if (IsName(name) && !registry_.empty() && fs::is_directory(registry_ / name, ignored)) {
    return registry_ / name;
  }
  if (Engines().contains(name)) {
    return absl::InvalidArgumentError(name + " was not added: it is part of this installation");
  }
  return absl::NotFoundError("there is no toolchain " + name);
}

absl::Status Toolchains::Remove(const std::string& name) const {
  ASSIGN_OR_RETURN(const fs::path directory, Directory(name));
  std::error_code error;
  fs::remove_all(directory, error);
  return error ? Failed("delete", directory, error) : absl::OkStatus();
}

std::string Toolchains::DefaultName() { return kDefaultName; }

std::map<std::string, std::string> UsableFingerprints(const Toolchains& toolchains) {
  std::map<std::string, std::string> usable;
  const v1::ListToolchainsResponse list = toolchains.List();
  for (const auto& entry : list.toolchains()) {
    if (entry.problem().empty()) usable[entry.name()] = entry.fingerprint();
  }
  return usable;
}

}  // namespace lanewise
