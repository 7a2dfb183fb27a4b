// The options of the commands that compare two runs and apply the gate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/command_line.h"
#include "client/cli/session.h"
#include "lanewise/v1/comparison.pb.h"

namespace lanewise {

class GateFlags {
 public:
  void Declare(Flags& flags);

  // `policy` with what the command line adds. Also checks the other options, so call it before
  // doing any work.
  absl::StatusOr<v1::Policy> ToPolicy(v1::Policy policy) const;

  // Makes the comparison, writes its reports, and gives the gate's exit status.
  absl::StatusOr<Exit> Compare(const Session& session, v1::CompareRequest request) const;

  const std::string& format() const { return format_; }
  bool wants_reports() const {
    return !reports_.empty() || (format_ != "text" && format_ != "json");
  }

 private:
  std::string format_;
  std::vector<std::string> reports_;
  std::vector<std::string> allowances_;
  std::vector<std::string> ignored_;
  std::string function_;
  std::optional<uint32_t> limit_;
  bool isa_diff_ = false;
  bool ignore_registers_ = false;
  bool allow_missing_baseline_ = false;
  bool allow_unfinished_ir_ = false;
};

// --toolchains A,B and --selectors A,B, which say what the two sides are.
struct SidesFlags {
  void Declare(Flags& flags);
  bool given() const { return !toolchains.empty() || !selectors.empty(); }
  // For the side 0 or 1.
  absl::StatusOr<v1::ConfigurationFilter> Side(size_t side) const;

  std::string toolchains;
  std::string selectors;
};

}  // namespace lanewise
