#include "storage/maintenance.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lanewise/v1/engine.pb.h"
#include "proto/status.h"
#include "storage/connection.h"
#include "storage/schema.h"

namespace lanewise::storage {
namespace {

constexpr size_t kMaxProblems = 100;

// Each query gives the rows that are wrong. The large tables have no foreign keys to check.
constexpr std::pair<const char*, const char*> kChecks[] = {
    {"SQLite", "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'"},
    {"a reference is broken in", R"(SELECT "table" FROM pragma_foreign_key_check)"},
    {"a module is missing from run",
     "SELECT run_id FROM run_modules WHERE unit_id NOT IN (SELECT id FROM units) OR source_id NOT "
     "IN "
     "(SELECT id FROM sources) OR (result_id NOT NULL AND result_id NOT IN (SELECT id FROM "
     "module_details))"},
    {"a function is missing from module result",
     "SELECT id FROM module_results r WHERE functions != (SELECT count(*) FROM module_functions "
     "JOIN function_summaries s ON s.id = function_result_id JOIN function_details d ON d.id = "
     "s.id "
     "WHERE module_result_id = r.id)"},
    {"the counts are wrong in run",
     "SELECT id FROM runs WHERE (modules, finished_modules) != "
     "(SELECT count(*), count(result_id) FROM run_modules WHERE run_id = runs.id)"},
};

void CheckValues(Connection& db, std::vector<std::string>& problems) {
  auto each = [&](const char* table, const char* columns, auto read) {
    for (Query row = db.Select(absl::StrFormat("SELECT id, %s FROM %s", columns, table));
         problems.size() < kMaxProblems && row.Next();) {
      try {
        read(row);
      } catch (const std::runtime_error& error) {
        problems.push_back(
            absl::StrFormat("row %d of %s: %s", row.Integer(0), table, error.what()));
      }
    }
  };
  v1::FunctionResult function;
  v1::ModuleResult module;
  engine::LineTable lines;
  each("sources", "content", [](Query& row) { Decompress(row.View(1)); });
  each("function_summaries", "summary", [&](Query& row) { row.MergeInto(1, function = {}); });
  each("function_details", "detail",
       [&](Query& row) { row.MergeCompressedInto(1, function = {}); });
  each("module_details", "headings, lines", [&](Query& row) {
    row.MergeCompressedInto(1, module = {});
    row.MergeCompressedInto(2, lines = {});
  });
}

// Unlike `Database::Open`, this neither creates nor migrates.
absl::Status WithDatabase(const std::filesystem::path& path,
                          const std::function<void(Connection&)>& body) {
  std::error_code ignored;
  if (std::filesystem::file_size(path, ignored) == 0 || ignored) {
    return absl::NotFoundError("there is no database at " + path.string());
  }
  try {
    Connection db(std::filesystem::absolute(path));
    CheckSchema(db);
    body(db);
    return absl::OkStatus();
  } catch (const Failure& failure) {
    return absl::FailedPreconditionError(
        absl::StrCat(path.string(), ": ", failure.status.message()));
  } catch (const std::exception& error) {
    return absl::DataLossError(absl::StrCat(path.string(), ": ", error.what()));
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> CheckDatabase(const std::filesystem::path& path) {
  std::vector<std::string> problems;
  absl::Status status = WithDatabase(path, [&](Connection& db) {
    db.Execute("BEGIN");
    for (auto [what, sql] : kChecks) {
      for (Query row = db.Select(sql); problems.size() < kMaxProblems && row.Next();) {
        problems.push_back(absl::StrCat(what, ": ", row.Text(0)));
      }
    }
    CheckValues(db, problems);
  });
  if (absl::IsDataLoss(status)) problems.emplace_back(status.message());
  if (!status.ok() && problems.empty()) return status;
  return problems;
}

absl::Status CopyDatabase(const std::filesystem::path& from, const std::filesystem::path& to) {
  auto failed = [&] {
    return absl::InvalidArgumentError(
        absl::StrFormat("cannot write %s: %s", to.string(), std::strerror(errno)));
  };
  // SQLite would apply a log that another database left behind to this one.
  for (const std::string& name : {to.string(), to.string() + "-wal"}) {
    if (access(name.c_str(), F_OK) == 0)
      return absl::InvalidArgumentError(name +
                                        " exists: stop any server that uses it, and move it away");
  }
  std::string draft = std::filesystem::absolute(to).string() + ".XXXXXX";
  const int fd = mkostemp(draft.data(), O_CLOEXEC);
  if (fd < 0) return failed();
  const absl::Cleanup remove_draft = [&] {
    close(fd);
    unlink(draft.c_str());
  };
  RETURN_IF_ERROR(WithDatabase(from, [&](Connection& db) { db.Execute("VACUUM INTO ?", draft); }));
  ASSIGN_OR_RETURN(const std::vector<std::string> problems, CheckDatabase(draft));
  if (!problems.empty())
    return absl::DataLossError(absl::StrCat(from.string(), " is damaged: ", problems.front()));
  // A server on the copy must not share the original's queue.
  RETURN_IF_ERROR(WithDatabase(
      draft, [](Connection& db) { db.Execute("UPDATE instance SET id = hex(randomblob(8))"); }));
  // Taking the name first keeps `rename` from replacing a file. NFS has no RENAME_NOREPLACE.
  if (fsync(fd) != 0 || mknod(to.c_str(), S_IFREG | 0600, 0) != 0 ||
      rename(draft.c_str(), to.c_str()) != 0) {
    return failed();
  }
  const int folder =
      open(std::filesystem::absolute(to).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  fsync(folder);
  close(folder);
  return absl::OkStatus();
}

std::string InstanceId(Connection& db) {
  Query row = db.Select("SELECT id FROM instance");
  return row.Next() ? row.Text(0) : "";
}

}  // namespace lanewise::storage
