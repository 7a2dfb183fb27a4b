// What makes a function the same one from run to run.
#pragma once

#include <string>
#include <vector>

#include "lanewise/v1/report.pb.h"
#include "storage/results.h"

namespace lanewise {

// From the effective options or, for a module that failed before it had any, those asked for.
storage::Configuration ConfigurationOf(const v1::ModuleResult& module, const v1::Options& options);

// A module that failed before its GPU was settled has a configuration of its own, which may stand
// for others.
bool MayBeSame(const storage::Configuration& a, const storage::Configuration& b);

// The label without the parts that a comparison is across.
std::string LabelWithout(const storage::Configuration& configuration, bool toolchain,
                         bool selector);

// For a symbol as a user types it, perhaps with "@". Drops the suffixes that change from build to
// build.
std::string IdentityOf(const std::string& symbol);

// One for each function, all distinct: those that would be the same are numbered "#2", "#3".
std::vector<std::string> FunctionIdentities(const v1::ModuleResult& module,
                                            const v1::Options& options);

}  // namespace lanewise
