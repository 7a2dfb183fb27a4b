// Projects, and the modules uploaded to them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/blob.h"

namespace lanewise::storage {

class Connection;

using ProjectId = int64_t;

// The name of the scratch project for callers who are confined to the project `scope`, or of the
// common one if `scope` is empty. No user's project can have such a name.
inline std::string ScratchProject(const std::string& scope) {
  return scope.empty() ? "" : "\n" + scope;
}
inline bool IsScratch(const std::string& project) { return project.empty() || project[0] == '\n'; }

std::optional<ProjectId> FindProject(Connection& db, const std::string& name);
ProjectId FindOrCreateProject(Connection& db, const std::string& name);

struct Source {
  int64_t id = 0;
  int64_t size = 0;
};

std::optional<Source> FindSource(Connection& db, ProjectId project, const std::string& digest);
// Like `FindSource`, but fails with NOT_FOUND.
Source GetSource(Connection& db, ProjectId project, const std::string& digest);
std::string ReadSource(Connection& db, ProjectId project, const std::string& digest);

// Does nothing if the project has it already.
void PutSource(Connection& db, ProjectId project, const std::string& digest, int64_t size,
               const Blob& content);

}  // namespace lanewise::storage
