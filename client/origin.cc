#include "client/origin.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/environment.h"
#include "client/files.h"
#include "client/git_log.h"
#include "client/inputs.h"
#include "client/process.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

// The server joins these to the ancestry that earlier runs brought.
constexpr char kMaxCommits[] = "--max-count=1000";

std::string FirstSet(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = Environment(name); !value.empty()) return ValidText(value);
  }
  return "";
}

class Git {
 public:
  explicit Git(std::filesystem::path root) : root_(std::move(root)) {}

  absl::StatusOr<std::string> Run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "-C", root_.string()});
    return OutputOf(std::move(arguments));
  }

  // Empty if it fails.
  std::string Line(std::vector<std::string> arguments) const {
    if (root_.empty()) return "";
    return ValidText(
        std::string(absl::StripAsciiWhitespace(Run(std::move(arguments)).value_or(""))));
  }

  std::string Resolve(const std::string& revision) const {
    return Line({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  }

  std::string BranchHead(const std::string& branch) const {
    // The local branch may be stale, or have commits that no one else has.
    const std::string shared = Resolve("refs/remotes/origin/" + branch);
    return shared.empty() ? Resolve("refs/heads/" + branch) : shared;
  }

  // The raw header has a commit's true parents, even at the edge of a shallow clone.
  absl::Status AddAncestry(const std::string& tip, std::set<std::string>& seen,
                           v1::Origin& origin) const {
    if (tip.empty() || seen.contains(tip)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string log, Run({"rev-list", "--header", kMaxCommits, tip, "--"}));
    for (v1::Commit& commit : ParseCommits(log)) {
      if (seen.insert(commit.id()).second) *origin.add_commits() = std::move(commit);
    }
    return absl::OkStatus();
  }

  // A new file of IR counts only beside tracked ones. Elsewhere it is taken for a build's output.
  bool HasEdits(std::span<const std::string> submitted) const {
    if (!Line({"--no-optional-locks", "status", "--porcelain", "-uno"}).empty()) return true;
    std::set<std::filesystem::path> folders;
    for (const std::filesystem::path& file : IrFiles("--cached"))
      folders.insert(file.parent_path());
    if (folders.empty()) return false;
    return std::ranges::any_of(IrFiles("--others"), [&](const std::filesystem::path& file) {
      std::error_code ignored;
      auto holds_it = [&](const std::string& path) {
        return Holds(std::filesystem::canonical(path, ignored), root_ / file);
      };
      return folders.contains(file.parent_path()) &&
             (submitted.empty() || std::ranges::any_of(submitted, holds_it));
    });
  }

 private:
  std::vector<std::filesystem::path> IrFiles(const char* kind) const {
    const std::string list = Run({"ls-files", "-z", kind, "--exclude-standard"}).value_or("");
    std::vector<std::filesystem::path> files;
    for (absl::string_view name : absl::StrSplit(list, '\0')) {
      if (IsIrFile(std::string(name))) files.emplace_back(std::string(name));
    }
    return files;
  }

  std::filesystem::path root_;
};

std::string MainBranch(const Git& git) {
  if (std::string name = FirstSet({"CI_DEFAULT_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH"});
      !name.empty())
    return name;
  const std::string remote =
      git.Line({"symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"});
  // In a clone of a local checkout, origin/HEAD is merely the branch that was checked out there.
  for (const char* name : {"main", "master"}) {
    if (remote == absl::StrCat("origin/", name)) return name;
  }
  for (const char* name : {"main", "master"}) {
    if (!git.BranchHead(name).empty()) return name;
  }
  return "";
}

std::string CiBranch(const std::string& main_branch) {
  const std::string proposed =
      FirstSet({"GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CHANGE_BRANCH"});
  if (proposed.empty())
    return FirstSet({"GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BRANCH_NAME", "BUILDKITE_BRANCH"});
  // A pull request from a fork's main branch is not on ours.
  const bool looks_like_main =
      main_branch.empty() ? proposed == "main" || proposed == "master" : proposed == main_branch;
  return looks_like_main ? "fork/" + proposed : proposed;
}

std::string CiUrl() {
  if (const std::string run = FirstSet({"GITHUB_RUN_ID"});
      !run.empty() && !FirstSet({"GITHUB_SERVER_URL"}).empty()) {
    return absl::StrCat(FirstSet({"GITHUB_SERVER_URL"}), "/", FirstSet({"GITHUB_REPOSITORY"}),
                        "/actions/runs/", run);
  }
  return FirstSet({"CI_PIPELINE_URL", "BUILDKITE_BUILD_URL", "BUILD_URL"});
}

}  // namespace

std::filesystem::path RepositoryRoot(const std::filesystem::path& directory) {
  std::error_code error;
  for (std::filesystem::path at = std::filesystem::canonical(directory, error); !at.empty();
       at = at.parent_path()) {
    if (std::filesystem::exists(at / ".git", error)) return at;
    if (at == at.root_path()) break;
  }
  return {};
}

absl::StatusOr<v1::Origin> DetectOrigin(const std::filesystem::path& directory, v1::Origin given,
                                        std::span<const std::string> submitted) {
  v1::Origin origin = std::move(given);
  const std::filesystem::path root = RepositoryRoot(directory);
  const Git git(root);
  const std::string head = git.Resolve("HEAD");
  if (!root.empty() && head.empty() && origin.commit().empty()) {
    // A checkout with no commit yet is fine. One that git refuses would get a wrong baseline.
    if (const absl::Status readable = git.Run({"rev-parse", "--git-dir"}).status();
        !readable.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "cannot ask git for the commit, so pass --commit and --branch: ", readable.message()));
    }
  }
  // A build in CI may touch tracked files, and is the commit's all the same.
  const bool is_edited = origin.commit().empty() && !head.empty() &&
                         FirstSet({"CI", "JENKINS_URL"}).empty() && git.HasEdits(submitted);
  const std::string commit = origin.commit().empty() ? head : git.Resolve(origin.commit());
  if (!commit.empty()) origin.set_commit(commit);
  if (origin.commit().empty())
    origin.set_commit(FirstSet({"GITHUB_SHA", "CI_COMMIT_SHA", "BUILDKITE_COMMIT", "GIT_COMMIT"}));
  if (origin.main_branch().empty()) origin.set_main_branch(MainBranch(git));
  if (origin.ci_url().empty()) origin.set_ci_url(CiUrl());
  if (origin.pipeline().empty())
    origin.set_pipeline(
        FirstSet({"GITHUB_RUN_ID", "CI_PIPELINE_ID", "BUILDKITE_BUILD_ID", "BUILD_TAG"}));

  // Another commit than the checkout's need not be on the checkout's branch.
  if (origin.branch().empty() && !is_edited && (commit.empty() || commit == head)) {
    origin.set_branch(CiBranch(origin.main_branch()));
    if (origin.branch().empty())
      origin.set_branch(git.Line({"symbolic-ref", "--quiet", "--short", "HEAD"}));
    if (origin.branch().empty() && head.empty())
      origin.set_branch(origin.main_branch().empty() ? "main" : origin.main_branch());
  }
  if (commit.empty()) return origin;
  if (is_edited) {
    origin.set_commit("uncommitted-" + head.substr(0, 10));
    v1::Commit& edits = *origin.add_commits();
    edits.set_id(origin.commit());
    edits.add_parents(head);
    edits.set_subject("Uncommitted changes");
  }
  if (origin.main_head().empty() && !origin.main_branch().empty())
    origin.set_main_head(git.BranchHead(origin.main_branch()));
  std::set<std::string> seen;
  RETURN_IF_ERROR(git.AddAncestry(commit, seen, origin));
  RETURN_IF_ERROR(git.AddAncestry(origin.main_head(), seen, origin));
  return origin;
}

}  // namespace lanewise
