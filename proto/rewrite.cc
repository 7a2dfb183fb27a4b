#include "proto/rewrite.h"

#include <re2/re2.h>

#include "absl/strings/str_format.h"
#include "proto/text.h"

namespace lanewise {

Rewriter::Rewriter(const google::protobuf::RepeatedPtrField<v1::Rewrite>& rewrites) {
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
  for (const auto& [pattern, replacement] : steps_)
    RE2::GlobalReplace(&name, *pattern, replacement);
  return ValidText(name);
}

}  // namespace lanewise
