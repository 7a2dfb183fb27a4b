#include "client/inputs.h"

#include <algorithm>
#include <set>

#include "client/files.h"
#include "proto/digest.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

Input Unreadable(const fs::path& path, const std::string& why) {
  return {.name = ValidText(path.string()), .source = absl::InvalidArgumentError(why)};
}

// A pipe can be read only once.
Input FromStream(std::string name, const fs::path& path, const v1::Options& options) {
  absl::StatusOr<std::string> content = ReadFile(path);
  if (!content.ok()) return {.name = std::move(name), .source = content.status()};
  return Input::FromBytes(std::move(name), *std::move(content), options);
}

// Follows links, but not into a cycle. Behind a second link, it enters no directory again: links
// that point at each other would otherwise multiply the files.
class Walker {
 public:
  Walker(const v1::Options& options, std::vector<Input>& inputs)
      : options_(options), inputs_(inputs) {}

  void Walk(const fs::path& directory, int links = 0) {
    std::error_code error;
    const fs::path real = fs::canonical(directory, error);
    const bool is_new = seen_.insert(real).second;
    if (!error && ((links > 1 && !is_new) || std::ranges::any_of(open_, [&](const fs::path& each) {
                     return Holds(real, each);
                   }))) {
      return;
    }
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator it(directory, error); !error && it != fs::directory_iterator();
         it.increment(error)) {
      entries.push_back(*it);
    }
    if (error) inputs_.push_back(Unreadable(directory, "cannot list it: " + error.message()));
    std::sort(entries.begin(), entries.end());
    open_.push_back(real);
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(error)) {
        Walk(entry.path(), links + (entry.is_symlink(error) ? 1 : 0));
      } else if (IsIrFile(entry.path()) && !entry.is_other(error)) {
        inputs_.push_back(Input::FromFile(entry.path(), options_));
      }
    }
    open_.pop_back();
  }

 private:
  const v1::Options& options_;
  std::vector<Input>& inputs_;
  std::vector<fs::path> open_;
  std::set<fs::path> seen_;
};

}  // namespace

bool IsIrFile(const fs::path& path) {
  const fs::path extension = path.extension();
  // macOS keeps a file's attributes in "._NAME" on other file systems and in archives.
  return (extension == ".ll" || extension == ".bc" || extension == ".llir") &&
         !path.filename().string().starts_with("._");
}

Input Input::FromBytes(std::string name, std::string content, v1::Options options) {
  return {.name = std::move(name), .source = std::move(content), .options = std::move(options)};
}

Input Input::FromFile(const fs::path& path, v1::Options options) {
  return {.name = ValidText(path.string()), .source = path, .options = std::move(options)};
}

absl::StatusOr<std::string> Input::Read() const {
  if (const auto* failure = std::get_if<absl::Status>(&source)) return *failure;
  if (const auto* path = std::get_if<fs::path>(&source)) return ReadFile(*path);
  const auto& content = std::get<std::string>(source);
  RETURN_IF_ERROR(CheckModuleSize(content.size()));
  return content;
}

std::vector<Input> FindInputs(std::span<const std::string> paths, const v1::Options& options) {
  std::vector<Input> inputs;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (path == "-") {
      inputs.push_back(FromStream("<stdin>", "/dev/stdin", options));
    } else if (fs::is_other(status)) {
      inputs.push_back(FromStream(ValidText(path), path, options));
    } else if (!fs::is_directory(status)) {
      inputs.push_back(Input::FromFile(path, options));
    } else {
      const size_t before = inputs.size();
      Walker(options, inputs).Walk(path);
      if (inputs.size() == before) {
        inputs.push_back(Unreadable(path, "the directory has no .ll, .bc or .llir file"));
      }
    }
  }
  return inputs;
}

}  // namespace lanewise
