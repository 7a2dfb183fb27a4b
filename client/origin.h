// Finds out where a run comes from, by asking git and the CI's environment.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "lanewise/v1/run.pb.h"

namespace lanewise {

// The top of the git checkout that holds `directory`, or empty if none does.
std::filesystem::path RepositoryRoot(const std::filesystem::path& directory);

// Fills in what `given` leaves out. `given.commit` may be anything that git can resolve; if git
// cannot, it is taken as it is, with no ancestry. GitHub Actions, GitLab CI, Jenkins and Buildkite
// are recognised. Fails if `directory` is in a checkout that git cannot read.
//
// Outside CI, edits count as a commit of their own, which follows HEAD and is on no branch. They
// are changes to tracked files, and new IR beside tracked IR in the `submitted` paths, or anywhere
// if there are none. Their results would otherwise take the place of HEAD's.
absl::StatusOr<v1::Origin> DetectOrigin(const std::filesystem::path& directory,
                                        v1::Origin given = {},
                                        std::span<const std::string> submitted = {});

}  // namespace lanewise
