#include "client/project_inputs.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/sidecar.h"
#include "proto/rewrite.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;
using Matrix = v1::Config::Matrix;

// A file, with an input for each of its sets of options.
struct File {
  std::string name;
  std::string identity;
  std::tuple<uint32_t, uintmax_t, std::string> order;  // Among its namesakes.
  std::vector<const Input*> inputs;
};

// Resolves links in the folder but not in the file itself, which a build may link from anywhere.
std::string RelativeName(const fs::path& file, std::span<const fs::path> roots) {
  std::error_code error;
  const fs::path plain = fs::absolute(file, error).lexically_normal();
  for (const fs::path& root : roots) {
    for (const bool resolved : {false, true}) {
      const fs::path relative =
          resolved ? (fs::weakly_canonical(plain.parent_path(), error) / plain.filename())
                         .lexically_relative(fs::weakly_canonical(root, error))
                   : plain.lexically_relative(fs::absolute(root, error).lexically_normal());
      if (!relative.empty() && *relative.begin() != ".." && relative != ".")
        return ValidText(relative.string());
    }
  }
  return ValidText(file.filename().string());
}

// Triton has named its folders in hexadecimal, base 64 and base 32.
bool IsHash(const std::string& name) {
  return name.size() >= 32 && std::ranges::any_of(name, absl::ascii_isdigit) &&
         std::ranges::all_of(name,
                             [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; });
}

File Describe(const Input& input, std::span<const fs::path> roots,
              const v1::Config::Identity& identity) {
  const auto* path = std::get_if<fs::path>(&input.source);
  File file{.name = path != nullptr ? RelativeName(*path, roots) : input.name};
  file.identity = file.name;
  if (path == nullptr) return file;
  std::error_code ignored;
  // Whatever is wrong with the sidecar is reported when the module is sent.
  const std::optional<v1::Sidecar> sidecar = ReadSidecar(*path).value_or(std::nullopt);
  file.order = {sidecar ? sidecar->dynamic_lds_bytes() : 0, fs::file_size(*path, ignored),
                file.name};
  const fs::path name = file.name;
  if (sidecar && (IsHash(name.parent_path().filename()) || !identity.triton_keys().empty())) {
    std::vector<std::string> keys(identity.triton_keys().begin(), identity.triton_keys().end());
    if (keys.empty())
      keys = {"num_warps",    "num_stages",           "num_ctas",
              "waves_per_eu", "matrix_instr_nonkdim", "kpack"};
    const fs::path folder = IsHash(name.parent_path().filename()) ? name.parent_path().parent_path()
                                                                  : name.parent_path();
    file.identity =
        absl::StrCat((folder / name.filename()).string(), "[", SidecarValues(*path, keys), "]");
  }
  return file;
}

void Override(const Matrix& with, Matrix& matrix) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  Matrix::GetReflection()->ListFields(with, &fields);
  for (const auto* field : fields) Matrix::GetReflection()->ClearField(&matrix, field);
  matrix.MergeFrom(with);
}

absl::StatusOr<std::vector<v1::Options>> Combinations(v1::Options base, const Matrix& matrix) {
  if (matrix.has_mtriple()) base.set_mtriple(matrix.mtriple());
  if (matrix.has_retarget()) base.set_retarget(matrix.retarget());
  if (matrix.has_dynamic_lds()) base.set_dynamic_lds_bytes(matrix.dynamic_lds());
  for (const std::string& selector : matrix.selector()) {
    if (selector == "dag" || selector == "global") continue;
    return absl::InvalidArgumentError(
        absl::StrCat("a selector is \"dag\" or \"global\", not \"", selector, "\""));
  }
  std::vector<v1::Options> all = {std::move(base)};
  auto cross = [&](const auto& choices, auto set) {
    if (choices.empty()) return;
    for (const v1::Options& options : std::exchange(all, {})) {
      for (const auto& choice : choices) set(all.emplace_back(options), choice);
    }
  };
  using Options = v1::Options;
  cross(matrix.mcpu(), [](Options& options, const std::string& gpu) { options.set_mcpu(gpu); });
  cross(matrix.toolchain(),
        [](Options& options, const std::string& name) { options.set_toolchain(name); });
  cross(matrix.selector(), [](Options& options, const std::string& name) {
    options.set_global_isel(name == "global");
  });
  cross(matrix.opt_level(), [](Options& options, uint32_t level) { options.set_opt_level(level); });
  cross(matrix.mattr(), [](Options& options, const std::string& list) { options.set_mattr(list); });
  cross(matrix.llc_options(), [](Options& options, const std::string& set) {
    for (absl::string_view option : absl::StrSplit(set, ' ', absl::SkipEmpty()))
      options.add_llc_options(std::string(option));
  });
  return all;
}

}  // namespace

absl::StatusOr<std::vector<Input>> ProjectInputs(std::span<const Input> files,
                                                 std::span<const fs::path> roots,
                                                 const v1::Config& config,
                                                 const Matrix& command_line) {
  const Rewriter rewriter(config.identity().modules());
  RETURN_IF_ERROR(rewriter.status());
  std::map<fs::path, File> by_path;
  for (const Input& input : files) {
    if (const auto* failure = std::get_if<absl::Status>(&input.source)) {
      return absl::InvalidArgumentError(absl::StrCat(input.name, ": ", failure->message()));
    }
    std::error_code ignored;
    auto [entry, added] = by_path.try_emplace(fs::absolute(input.name, ignored).lexically_normal());
    if (added) entry->second = Describe(input, roots, config.identity());
    entry->second.inputs.push_back(&input);
  }
  std::vector<File> sorted;
  for (auto& [path, file] : by_path) {
    file.identity = rewriter.Apply(file.identity);
    sorted.push_back(std::move(file));
  }
  std::ranges::sort(sorted, {},
                    [](const File& file) { return std::tie(file.identity, file.order); });

  std::vector<Input> modules;
  std::map<std::pair<std::string, std::string>, int> namesakes;
  for (const File& file : sorted) {
    Matrix matrix = config.matrix();
    for (const Matrix& path : config.path()) {
      if (MatchesPattern(path.match(), file.name)) Override(path, matrix);
    }
    Override(command_line, matrix);
    std::set<std::string> seen;  // A file may have been named twice.
    for (const Input* input : file.inputs) {
      ASSIGN_OR_RETURN(std::vector<v1::Options> combinations, Combinations(input->options, matrix));
      for (v1::Options& options : combinations) {
        const std::string key = options.SerializeAsString();
        if (!seen.insert(key).second) continue;
        const int number = ++namesakes[{file.identity, key}];
        *options.mutable_function_identity() = config.identity().functions();
        modules.push_back(
            {.name = number == 1 ? file.identity : absl::StrCat(file.identity, "#", number),
             .source = input->source,
             .options = std::move(options)});
      }
    }
  }
  return modules;
}

}  // namespace lanewise
