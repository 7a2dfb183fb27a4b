// The database file, and the size of the scratch project.

#include <gmock/gmock.h>

#include <fstream>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/files.h"
#include "storage/connection.h"
#include "storage/database.h"
#include "storage/sources.h"
#include "tests/support/embedded.h"

namespace lanewise::storage {
namespace {

using ::testing::HasSubstr;

int64_t Ask(const std::filesystem::path& path, const std::string& sql) {
  return Connection(path).Integer(sql).value_or(-1);
}

std::string Kernel(int number) {
  return absl::StrFormat("define amdgpu_kernel void @k%d() { ret void }", number);
}

void ExpectRefusedUntouched(const std::filesystem::path& path, const std::string& reason) {
  const std::string before = *ReadFile(path);
  EXPECT_THAT(std::string(Database::Open(path).status().message()), HasSubstr(reason));
  EXPECT_EQ(*ReadFile(path), before);
}

TEST(Database, IsPrivateAndUsesTheWriteAheadLog) {
  const EmbeddedService service;
  service.Analyze(Kernel(1), ForGpu("gfx900"));
  for (const char* suffix : {"", "-wal", "-shm"}) {
    EXPECT_EQ(std::filesystem::status(service.database().string() + suffix).permissions(),
              std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  }
  EXPECT_EQ(Ask(service.database(), "SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
}

TEST(Database, OneFromANewerVersionIsRefusedUntouched) {
  const TemporaryDirectory directory;
  ASSERT_TRUE(Database::Open(directory / "db").ok());
  Connection(directory / "db").sqlite().exec("PRAGMA user_version = 99");
  ExpectRefusedUntouched(directory / "db", "a newer Lanewise wrote it");
}

TEST(Database, AnotherProgramsFileIsRefusedUntouched) {
  const TemporaryDirectory directory;
  std::ofstream(directory / "theirs.db").close();
  Connection(directory / "theirs.db").sqlite().exec("CREATE TABLE notes (text)");
  ExpectRefusedUntouched(directory / "theirs.db", "another program");
  std::ofstream(directory / "kernel.ll") << std::string(200, ';');
  ExpectRefusedUntouched(directory / "kernel.ll", "not a database");
}

TEST(Database, ANewMetricGetsItsColumn) {
  EmbeddedService service;
  Connection(service.database())
      .sqlite()
      .exec("DROP VIEW v_functions; ALTER TABLE function_results DROP COLUMN wait_instructions");
  service.Restart();
  service.Analyze("define void @f() { ret void }", ForGpu("gfx900"));
  EXPECT_EQ(Ask(service.database(), "SELECT wait_instructions FROM function_results"), 1);
}

TEST(Database, AFailedTransactionLeavesNothing) {
  const TemporaryDirectory directory;
  const std::unique_ptr<Database> database = *Database::Open(directory / "db");
  const absl::Status status = database->Write([](Connection& db) {
    GetSource(db, FindOrCreateProject(db, "half-made"), "no such digest");
  });
  EXPECT_TRUE(absl::IsNotFound(status));
  EXPECT_EQ(Ask(directory / "db", "SELECT count(*) FROM projects"), 0);
}

TEST(Database, AShardThatCouldNotBeStoredIsTriedAgainWithTheNext) {
  const EmbeddedService service;
  auto submit_and_watch = [&](int shard) {
    const Input input = Input::FromBytes(std::to_string(shard), Kernel(shard), ForGpu("gfx900"));
    CallOptions options{.project = "p", .deadline = absl::Now() + absl::Seconds(30)};
    options.origin.set_commit("abcd");
    options.origin.set_shards(2);
    options.origin.set_shard(shard);
    const int64_t run = service.client().Submit({&input, 1}, options).value().id();
    options.origin.clear_shard();
    return service.client().Watch(run, options, [](size_t, const v1::ModuleResult&) {});
  };
  Connection db(service.database());
  db.sqlite().exec(
      "CREATE TRIGGER broken BEFORE INSERT ON function_results "
      "BEGIN SELECT raise(FAIL, 'no room'); END");
  EXPECT_THAT(std::string(submit_and_watch(1).status().message()), HasSubstr("no room"));
  db.sqlite().exec("DROP TRIGGER broken");
  const absl::StatusOr<v1::Run> run = submit_and_watch(2);
  ASSERT_TRUE(run.ok()) << run.status();
  EXPECT_TRUE(run->complete());
}

TEST(Scratch, KeepsWhatWasUsedLastAndNeverTouchesProjects) {
  const EmbeddedService service([](ServerOptions& options) {
    options.max_scratch_bytes = 20'000;
    options.scratch_grace = absl::ZeroDuration();
  });
  auto compiled = [&](int number, const std::string& project = "") {
    const Input input = Input::FromBytes("k.ll", Kernel(number), ForGpu("gfx900"));
    return service.client()
        .Analyze({&input, 1}, {.project = project})
        .value()
        .work()
        .compiled_functions();
  };
  compiled(0, "kept");
  for (int i = 0; i < 50; ++i) {
    compiled(i);
    EXPECT_EQ(compiled(1000), i == 0 ? 1U : 0U);
  }
  EXPECT_LT(Ask(service.database(), "SELECT bytes FROM projects WHERE name = ''"), 23'000);
  EXPECT_LT(Ask(service.database(), "SELECT count(*) FROM function_details"), 30);
  EXPECT_LT(Ask(service.database(), "SELECT count(*) FROM sources"), 30);
  EXPECT_EQ(compiled(0), 1U);
  EXPECT_EQ(compiled(0, "kept"), 0U);
}

}  // namespace
}  // namespace lanewise::storage
