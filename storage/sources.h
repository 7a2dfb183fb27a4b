// Projects, and the modules uploaded to them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/blob.h"

namespace lanewise::storage {

class Connection;

using ProjectId = int64_t;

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
