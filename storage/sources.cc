#include "storage/sources.h"

#include "storage/connection.h"
#include "storage/eviction.h"

namespace lanewise::storage {

std::optional<ProjectId> FindProject(Connection& db, const std::string& name) {
  return db.Integer("SELECT id FROM projects WHERE name = ?", name);
}

ProjectId FindOrCreateProject(Connection& db, const std::string& name) {
  if (std::optional<ProjectId> project = FindProject(db, name)) return *project;
  return *db.Integer("INSERT INTO projects (name) VALUES (?) RETURNING id", name);
}

std::optional<Source> FindSource(Connection& db, ProjectId project, const std::string& digest) {
  Query row = db.Select("SELECT id, size FROM sources WHERE project_id = ? AND digest = ?", project,
                        digest);
  if (!row.Next()) return std::nullopt;
  return Source{.id = row.Integer(0), .size = row.Integer(1)};
}

Source GetSource(Connection& db, ProjectId project, const std::string& digest) {
  if (std::optional<Source> source = FindSource(db, project, digest)) return *source;
  throw Failure{absl::NotFoundError("the project has no module with the digest " + digest +
                                    ": upload it first")};
}

std::string ReadSource(Connection& db, ProjectId project, const std::string& digest) {
  Query row =
      db.Select("SELECT content FROM sources WHERE id = ?", GetSource(db, project, digest).id);
  row.Next();
  return Decompress(row.View(0));
}

void PutSource(Connection& db, ProjectId project, const std::string& digest, int64_t size,
               const Blob& content) {
  if (db.Execute("INSERT OR IGNORE INTO sources (project_id, digest, size, content) "
                 "VALUES (?, ?, ?, ?)",
                 project, digest, size, content) != 0) {
    Charge(db, project, content.bytes.size());
  }
}

}  // namespace lanewise::storage
