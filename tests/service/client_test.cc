// The client library against a real service.

#include <gmock/gmock.h>

#include <thread>

#include "absl/strings/str_format.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "tests/support/embedded.h"

namespace lanewise {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;

Input Kernel(int number) {
  return Input::FromBytes(absl::StrFormat("k%d.ll", number),
                          absl::StrFormat(R"(
define amdgpu_kernel void @k(ptr addrspace(1) %%p) {
  store i32 %d, ptr addrspace(1) %%p
  ret void
})",
                                          number),
                          ForGpu("gfx900"));
}

Input Endless() {
  return Input::FromFile(LANEWISE_SOURCE_DIR "/tests/bad/endless_multiply.ll", ForGpu("gfx900"));
}

void Ignore(size_t, const v1::ModuleResult&) {}

TEST(Client, ResultsAreInTheOrderOfTheInputs) {
  const EmbeddedService service;
  const std::vector<Input> inputs = {Kernel(1), Input::FromFile("/no/such/file.ll"), Kernel(22222)};
  const absl::StatusOr<v1::Report> report = service.client().Analyze(inputs);
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_EQ(report->modules(0).name(), "k1.ll");
  EXPECT_THAT(report->modules(1).error().message(), HasSubstr("No such file"));
  EXPECT_THAT(report->modules(2).functions(0).isa(), HasSubstr("0x56ce"));
}

TEST(Client, TheSummaryViewLeavesOutTheBulk) {
  const EmbeddedService service;
  const Input input = Kernel(1);
  const v1::FunctionResult function =
      service.client().Analyze({&input, 1}, {.view = v1::VIEW_SUMMARY})->modules(0).functions(0);
  EXPECT_TRUE(function.metrics().has_vgprs());
  EXPECT_EQ(function.isa(), "");
  EXPECT_EQ(function.values_size(), 0);
}

TEST(Client, ADeadlineEndsTheCallAndFreesTheEngine) {
  const EmbeddedService service([](ServerOptions& options) { options.engines = 1; });
  const Input endless = Endless();
  EXPECT_EQ(service.client()
                .Analyze({&endless, 1}, {.deadline = absl::Now() + absl::Milliseconds(300)})
                .status()
                .code(),
            StatusCode::kDeadlineExceeded);
  // The only engine would otherwise be busy for minutes.
  const Input next = Kernel(1);
  EXPECT_TRUE(
      service.client().Analyze({&next, 1}, {.deadline = absl::Now() + absl::Seconds(20)}).ok());
  EXPECT_EQ(service.client().Watch(1, {}, Ignore)->state(), v1::Run::STATE_CANCELLED);
}

TEST(Client, AStopTokenCancels) {
  const EmbeddedService service;
  const std::vector<Input> inputs = {Endless(), Kernel(1)};
  std::stop_source stop;
  const absl::StatusOr<v1::Run> run =
      service.client().Analyze(inputs, {.stop = stop.get_token()},
                               [&](size_t, const v1::ModuleResult&) { stop.request_stop(); });
  EXPECT_EQ(run.status().code(), StatusCode::kCancelled);
  const absl::StatusOr<v1::Run> ended = service.client().Watch(1, {}, Ignore);
  EXPECT_EQ(ended->state(), v1::Run::STATE_CANCELLED);
  EXPECT_EQ(ended->finished_modules(), 1U);
}

TEST(Client, CancellingOneRunLeavesAnotherThatSharesItsWork) {
  EmbeddedService service([](ServerOptions& options) { options.engines = 1; });
  const Input endless = Endless();
  const Input shared = Kernel(1);
  const Client& client = service.client();
  const int64_t blocker = client.Submit({&endless, 1})->id();
  const int64_t first = client.Submit({&shared, 1})->id();
  const int64_t second = client.Submit({&shared, 1})->id();
  ASSERT_TRUE(client.Cancel(first).ok());
  ASSERT_TRUE(client.Cancel(blocker).ok());
  EXPECT_EQ(client.Watch(second, {}, Ignore)->state(), v1::Run::STATE_DONE);
}

TEST(Client, AFullQueueRefusesWork) {
  const EmbeddedService service([](ServerOptions& options) {
    options.engines = 0;
    options.max_queued_modules = 2;
  });
  const std::vector<Input> inputs = {Kernel(1), Kernel(2)};
  const absl::StatusOr<v1::Run> accepted = service.client().Submit(inputs);
  ASSERT_TRUE(accepted.ok());
  EXPECT_EQ(
      service.client().Submit(inputs, {.wait_for_room = absl::Milliseconds(200)}).status().code(),
      StatusCode::kResourceExhausted);
  ASSERT_TRUE(service.client().Cancel(accepted->id()).ok());
  EXPECT_TRUE(service.client().Submit(inputs).ok());
}

TEST(Client, LeavingDoesNotCancelACommitThatAnotherHasSubmitted) {
  EmbeddedService service([](ServerOptions& options) { options.engines = 0; });
  const Input input = Kernel(1);
  CallOptions options{.project = "p"};
  options.origin.set_commit("abcd");
  const int64_t run = service.client().Submit({&input, 1}, options)->id();
  std::stop_source stop;
  options.stop = stop.get_token();
  options.on_run = [&](const v1::Run&) { stop.request_stop(); };
  ASSERT_EQ(service.client().Analyze({&input, 1}, options).status().code(), StatusCode::kCancelled);
  absl::SleepFor(absl::Milliseconds(200));  // For the server to notice.
  service.Restart([](ServerOptions& resumed) { resumed.resume = true; });
  EXPECT_EQ(service.client().Watch(run, {}, Ignore)->state(), v1::Run::STATE_DONE);
}

TEST(Client, CallsThatWaitLeaveRoomForOthersAndTakeTurns) {
  const EmbeddedService service([](ServerOptions& options) {
    options.engines = 0;
    options.max_waiting_calls = 1;
  });
  const Client& client = service.client();
  const Input input = Kernel(1);
  const int64_t run = client.Submit({&input, 1})->id();
  absl::Notification seated;
  auto on_run = [&](const v1::Run&) {
    if (!seated.HasBeenNotified()) seated.Notify();
  };
  const std::jthread first(
      [&] { EXPECT_TRUE(client.Watch(run, {.on_run = on_run}, Ignore).ok()); });
  seated.WaitForNotification();
  const std::jthread second([&] { EXPECT_TRUE(client.Watch(run, {}, Ignore).ok()); });
  const CallOptions impatient = {.wait_for_room = absl::Milliseconds(100)};
  EXPECT_TRUE(absl::IsResourceExhausted(client.Watch(run, impatient, Ignore).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(client.Analyze({&input, 1}, impatient).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(client.Compile(input, {}, impatient).status()));
  EXPECT_TRUE(client.Cancel(run).ok());
}

TEST(Client, OnlyAResumingServerFinishesOldRuns) {
  EmbeddedService service([](ServerOptions& options) { options.engines = 0; });
  const std::vector<Input> inputs = {Kernel(1), Kernel(2)};
  const int64_t run = service.client().Submit(inputs)->id();
  service.Restart();
  EXPECT_EQ(service.client()
                .Watch(run, {.deadline = absl::Now() + absl::Milliseconds(200)}, Ignore)
                .status()
                .code(),
            StatusCode::kDeadlineExceeded);
  service.Restart([](ServerOptions& options) { options.resume = true; });
  EXPECT_EQ(service.client().Watch(run, {}, Ignore)->finished_modules(), 2U);
}

TEST(Client, WrongRequestsAreRefused) {
  const EmbeddedService service;
  Input input = Kernel(1);
  CallOptions greedy;
  greedy.limits.set_max_task_seconds(100000);
  EXPECT_THAT(std::string(service.client().Analyze({&input, 1}, greedy).status().message()),
              HasSubstr("more than the server allows"));
  EXPECT_EQ(service.client().Analyze({&input, 1}, {.project = "a\nb"}).status().code(),
            StatusCode::kInvalidArgument);
  EXPECT_EQ(service.client().Watch(99, {}, Ignore).status().code(), StatusCode::kNotFound);
  input.options.set_opt_level(4);
  EXPECT_EQ(service.client().Analyze({&input, 1}).status().code(), StatusCode::kInvalidArgument);
}

TEST(Client, ManyThreadsShareOne) {
  const EmbeddedService service;
  std::atomic<uint32_t> compiled = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(12);
    for (int i = 0; i < 12; ++i) {
      threads.emplace_back([&, i] {
        const std::vector<Input> inputs = {Kernel(i % 3), Kernel(100)};
        const absl::StatusOr<v1::Report> report = service.client().Analyze(inputs);
        ASSERT_TRUE(report.ok());
        compiled += report->work().compiled_functions();
      });
    }
  }
  EXPECT_EQ(compiled, 4U);
}

}  // namespace
}  // namespace lanewise
