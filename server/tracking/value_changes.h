// Follows values and findings from one version of a function to the next.
//
// Names cannot be trusted for this: an edit renumbers "%12" and clang's "%add7". So only a name
// that does not end in a digit is taken at its word, and the rest are matched by their order.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

// Needs only the summaries.
void CompareFindings(const v1::FunctionResult& before, const v1::FunctionResult& after,
                     v1::FunctionChange& change);

// Needs the bulky fields. Both functions must outlive it.
class ValueChanges {
 public:
  ValueChanges(const v1::FunctionResult& before, const v1::FunctionResult& after);

  google::protobuf::RepeatedPtrField<v1::Flip> Flips() const;
  // The loads of `after` that were scalar and no longer are.
  std::vector<const v1::Load*> LostScalarLoads() const;
  // Whether this value of `after` was there before, and uniform.
  bool WasUniform(const std::string& name) const;

 private:
  const v1::FunctionResult& before_;
  const v1::FunctionResult& after_;
  // By the name that each has in `after`.
  absl::flat_hash_map<std::string, const v1::Value*> earlier_values_;
  absl::flat_hash_map<std::string, const v1::Value*> earlier_branches_;
};

}  // namespace lanewise
