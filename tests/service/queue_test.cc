// The same tests for the local queue and for NATS.

#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "absl/time/clock.h"
#include "client/files.h"
#include "tests/support/embedded.h"
#include "worker/queue/local_queue.h"
#include "worker/queue/nats_queue.h"

namespace lanewise {
namespace {

constexpr absl::Duration kLease = absl::Milliseconds(600);
constexpr absl::Duration kSoon = absl::Seconds(20);
constexpr absl::Duration kNever = absl::Milliseconds(50);

class Broker {
 public:
  Broker() {
    const std::string store = directory_ / "store";
    const std::string ports = directory_ / "";
    const std::string log = directory_ / "log";
    const std::array arguments = {"/usr/sbin/nats-server",
                                  "-js",
                                  "-a",
                                  "127.0.0.1",
                                  "-p",
                                  "-1",
                                  "-sd",
                                  store.c_str(),
                                  "--ports_file_dir",
                                  ports.c_str(),
                                  "-l",
                                  log.c_str(),
                                  static_cast<const char*>(nullptr)};
    if (posix_spawn(&pid_, arguments[0], nullptr, nullptr, const_cast<char**>(arguments.data()),
                    environ) != 0) {
      throw std::runtime_error("cannot start nats-server");
    }
  }
  ~Broker() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void Signal(int number) const { kill(pid_, number); }

  std::string Url() const {
    for (const absl::Time end = absl::Now() + kSoon; absl::Now() < end;
         absl::SleepFor(absl::Milliseconds(5))) {
      const std::string ports =
          ReadFile(directory_ / ("nats-server_" + std::to_string(pid_) + ".ports")).value_or("");
      const size_t start = ports.find("nats://");
      if (start != std::string::npos) return ports.substr(start, ports.find('"', start) - start);
    }
    throw std::runtime_error("nats-server did not start");
  }

 private:
  TemporaryDirectory directory_;
  pid_t pid_ = 0;
};

class Queue : public testing::TestWithParam<const char*> {
 protected:
  Queue() {
    if (std::string_view(GetParam()) == "local") return;
    broker_.emplace();
    queue_ =
        OpenNatsQueue({.url = broker_->Url(), .lease = kLease}, "test", QueueRole::kOwner).value();
  }

  void Push(TaskId task, const std::string& fingerprint = "a", Lane lane = Lane::kBatch) {
    queue_->Push({task, fingerprint, lane});
  }

  std::unique_ptr<Lease> Pop(absl::Duration timeout, const std::string& fingerprint = "a") {
    return queue_->Pop({&fingerprint, 1}, timeout);
  }

  // 0 if there is none.
  TaskId Take(absl::Duration timeout, const std::string& fingerprint = "a") {
    const std::unique_ptr<Lease> lease = Pop(timeout, fingerprint);
    if (lease != nullptr) lease->Finish();
    return lease != nullptr ? lease->task() : 0;
  }

  bool ComesToHold(const std::map<std::string, size_t>& counts) {
    for (const absl::Time end = absl::Now() + kSoon; absl::Now() < end;
         absl::SleepFor(absl::Milliseconds(2))) {
      if (queue_->Count().value() == counts) return true;
    }
    return false;
  }

  std::optional<Broker> broker_;
  std::unique_ptr<TaskQueue> queue_ = std::make_unique<LocalQueue>();
};

TEST_P(Queue, GoesByLaneAndThenInOrder) {
  Push(1);
  Push(2);
  Push(3, "a", Lane::kContinuing);
  Push(4, "a", Lane::kInteractive);
  ASSERT_TRUE(ComesToHold({{"a", 4}}));
  for (TaskId expected : {4, 3, 1, 2}) EXPECT_EQ(Take(kSoon), expected);
  EXPECT_EQ(Take(kNever), 0U);
  EXPECT_TRUE(ComesToHold({}));
}

TEST_P(Queue, GivesAWorkerOnlyItsOwnToolchains) {
  Push(1, "b");
  ASSERT_TRUE(ComesToHold({{"b", 1}}));
  EXPECT_EQ(Take(kNever, "a"), 0U);
  EXPECT_EQ(Take(kSoon, "b"), 1U);
}

TEST_P(Queue, ALeaseThatIsDroppedComesBack) {
  Push(1);
  ASSERT_NE(Pop(kSoon), nullptr);
  EXPECT_EQ(Take(kSoon), 1U);
}

TEST_P(Queue, ALeaseThatIsExtendedIsNotGivenToAnother) {
  Push(1);
  const std::unique_ptr<Lease> lease = Pop(kSoon);
  ASSERT_NE(lease, nullptr);
  for (const absl::Time end = absl::Now() + (2 * kLease); absl::Now() < end; lease->Extend()) {
    ASSERT_EQ(Take(absl::Milliseconds(10)), 0U);
  }
  EXPECT_TRUE(ComesToHold({{"a", 1}}));
}

TEST_P(Queue, EachTicketGoesToOneOfManyThreads) {
  std::atomic<uint64_t> sum = 0;
  std::atomic<int> taken = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        while (const TaskId task = Take(kSoon)) {
          sum += task;
          if (++taken == 300) queue_->Close();
        }
      });
    }
    for (TaskId task = 1; task <= 300; ++task) Push(task);
  }
  EXPECT_EQ(sum, 300U * 301 / 2);
}

TEST(NatsQueue, ABrokerThatStallsDoesNotHoldUpPushes) {
  const Broker broker;
  const auto queue = OpenNatsQueue({.url = broker.Url()}, "test", QueueRole::kOwner).value();
  broker.Signal(SIGSTOP);
  for (TaskId task = 1; task <= 100'000; ++task) queue->Push({task, std::string(100, 'a')});
  EXPECT_FALSE(queue->Count().ok());
}

INSTANTIATE_TEST_SUITE_P(Both, Queue, testing::Values("local", "nats"));

}  // namespace
}  // namespace lanewise
