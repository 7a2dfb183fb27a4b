// Reads the output of `git rev-list --header`.
#pragma once

#include <string>
#include <vector>

#include "lanewise/v1/run.pb.h"

namespace lanewise {

std::vector<v1::Commit> ParseCommits(const std::string& log);

}  // namespace lanewise
