#include "client/git_log.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proto/text.h"

namespace lanewise {
namespace {

constexpr size_t kMaxSubjectBytes = 200;

}  // namespace

std::vector<v1::Commit> ParseCommits(const std::string& log) {
  std::vector<v1::Commit> commits;
  for (absl::string_view entry : absl::StrSplit(log, absl::ByChar('\0'), absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(entry, absl::MaxSplits("\n\n", 1));
    v1::Commit& commit = commits.emplace_back();
    for (absl::string_view line : absl::StrSplit(parts.first, '\n')) {
      if (commit.id().empty()) commit.set_id(std::string(line));
      if (absl::ConsumePrefix(&line, "parent ")) commit.add_parents(std::string(line));
    }
    const absl::string_view subject =
        absl::StripAsciiWhitespace(parts.second.substr(0, parts.second.find('\n')));
    commit.set_subject(ValidText(std::string(subject.substr(0, kMaxSubjectBytes))));
  }
  return commits;
}

}  // namespace lanewise
