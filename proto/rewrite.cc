#include "proto/rewrite.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "proto/text.h"

namespace lanewise {
namespace {

// The server applies them, and a few rewrites could otherwise grow a name to gigabytes.
constexpr int kMaxRewrites = 100;
constexpr size_t kMaxGrowthBytes = 256;
constexpr size_t kMaxNameBytes = 64 << 10;

}  // namespace

Rewriter::Rewriter(const google::protobuf::RepeatedPtrField<v1::Rewrite>& rewrites) {
  if (rewrites.size() > kMaxRewrites || std::ranges::any_of(rewrites, [](const v1::Rewrite& each) {
        return each.replacement().size() > kMaxGrowthBytes;
      })) {
    status_ = absl::InvalidArgumentError(
        absl::StrFormat("there may be %d rewrites, each with a replacement of at most %d bytes",
                        kMaxRewrites, kMaxGrowthBytes));
    return;
  }
  for (const v1::Rewrite& rewrite : rewrites) {
    auto pattern = std::make_shared<RE2>(rewrite.pattern(), RE2::Quiet);
    std::string error = pattern->error();
    if (pattern->ok() && pattern->CheckRewriteString(rewrite.replacement(), &error)) {
      steps_.emplace_back(std::move(pattern), rewrite.replacement());
    } else {
      status_.Update(absl::InvalidArgumentError(
          absl::StrFormat("the rewrite of \"%s\" is not valid: %s", rewrite.pattern(), error)));
    }
  }
}

std::string Rewriter::Apply(std::string name) const {
  if (name.size() > kMaxNameBytes) return ValidText(name);
  const size_t longest = name.size() + kMaxGrowthBytes;
  for (const auto& [pattern, replacement] : steps_) {
    std::string rewritten = name;
    RE2::GlobalReplace(&rewritten, *pattern, replacement);
    if (rewritten.size() <= longest) name = std::move(rewritten);
  }
  return ValidText(name);
}

}  // namespace lanewise
