// backup, restore and check, which work on the database's file.

#include "client/cli/commands.h"
#include "client/cli/local_service.h"
#include "client/cli/terminal.h"
#include "proto/status.h"
#include "storage/maintenance.h"

namespace lanewise {
namespace {

class CopyCommand : public Command {
 public:
  explicit CopyCommand(bool restores) : restores_(restores) {}

  void Declare(Flags& flags) override {
    flags.Text("file", "BACKUP", backup_,
               restores_ ? "What `lanewise backup` wrote" : "A file that does not exist yet");
    DeclareDatabaseFlag(flags, database_);
  }

  absl::StatusOr<Exit> Run() override {
    ASSIGN_OR_RETURN(const std::filesystem::path database, DatabasePath(database_));
    std::error_code ignored;
    if (restores_) std::filesystem::create_directories(database.parent_path(), ignored);
    RETURN_IF_ERROR(restores_ ? storage::CopyDatabase(backup_, database)
                              : storage::CopyDatabase(database, backup_));
    return Exit::kSuccess;
  }

 private:
  const bool restores_;
  std::string backup_;
  std::string database_;
};

class CheckCommand : public Command {
 public:
  void Declare(Flags& flags) override { DeclareDatabaseFlag(flags, database_); }

  absl::StatusOr<Exit> Run() override {
    ASSIGN_OR_RETURN(const std::filesystem::path database, DatabasePath(database_));
    ASSIGN_OR_RETURN(const std::vector<std::string> problems, storage::CheckDatabase(database));
    for (const std::string& problem : problems) RETURN_IF_ERROR(Print(OneLine(problem) + "\n"));
    if (!problems.empty()) return absl::DataLossError("the database is damaged: restore a backup");
    RETURN_IF_ERROR(Print("ok\n"));
    return Exit::kSuccess;
  }

 private:
  std::string database_;
};

}  // namespace

std::unique_ptr<Command> MakeBackupCommand() { return std::make_unique<CopyCommand>(false); }
std::unique_ptr<Command> MakeRestoreCommand() { return std::make_unique<CopyCommand>(true); }
std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace lanewise
