// The list that a function's findings are gathered in.
#pragma once

#include <cstdint>
#include <string>

#include "lanewise/v1/report.pb.h"
#include "proto/findings.h"
#include "worker/analysis/snapshot.h"

namespace lanewise {

class Findings {
 public:
  explicit Findings(v1::FunctionResult& result) : findings_(*result.mutable_findings()) {}

  // Adds a finding with the name, stage and location of `value`.
  v1::Finding& Add(Rule rule, const v1::Reference& value, uint32_t loop_depth, std::string message);
  void Remove(Rule rule);
  uint32_t Count(Rule rule) const;

  // Puts the most costly first.
  void Sort();

 private:
  google::protobuf::RepeatedPtrField<v1::Finding>& findings_;
};

// The checks that need nothing but a snapshot.

// Reports each uniform value that is used after a cycle which lanes leave apart.
void FindTemporalDivergence(const Snapshot& snapshot, Findings& findings);

// False for the kinds that come only from how LLVM looks at register classes after selection.
bool CanBeFinding(v1::Disagreement kind);

// Reports unsafe-uniform and missed-uniform, where each begins and if `is_news` says so.
void ReportDisagreements(const Snapshot& snapshot,
                         llvm::function_ref<bool(const Disagreement&)> is_news, Findings& findings);

}  // namespace lanewise
