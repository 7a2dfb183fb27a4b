// Applies a list of `Rewrite` messages to names.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lanewise/v1/options.pb.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace lanewise {

class Rewriter {
 public:
  explicit Rewriter(const google::protobuf::RepeatedPtrField<v1::Rewrite>& rewrites);

  // Says what is wrong with the first rewrite that is not valid. `Apply` passes over those.
  const absl::Status& status() const { return status_; }
  std::string Apply(std::string name) const;

 private:
  std::vector<std::pair<std::shared_ptr<re2::RE2>, std::string>> steps_;
  absl::Status status_;
};

}  // namespace lanewise
