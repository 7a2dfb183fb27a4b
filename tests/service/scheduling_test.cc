// How a module's functions become tasks, and what follows when a task fails.

#include <gmock/gmock.h>

#include "proto/notes.h"
#include "server/module_job.h"
#include "server/partition.h"

namespace lanewise {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;
using Functions = std::vector<uint32_t>;

TEST(Partition, BalancesTheCoresWithTheLongestFirst) {
  const std::vector<uint64_t> costs = {2000, 9000, 3000, 3000};
  EXPECT_THAT(Partition(Graph(4), costs, Functions{0, 1, 2, 3}, {.workers = 2}),
              ElementsAre(Functions{1}, Functions{0, 2, 3}));
}

TEST(Partition, DoesNotSplitWhileOtherWorkFillsTheCores) {
  const std::vector<uint64_t> costs = {5000, 5000};
  EXPECT_THAT(Partition(Graph(2), costs, Functions{0, 1}, {.workers = 2, .backlog = 20000}),
              SizeIs(1));
}

TEST(Partition, DoesNotSplitWhatIsTinyOrSharesItsCost) {
  EXPECT_THAT(Partition(Graph(2), std::vector<uint64_t>{30, 30}, Functions{0, 1}, {.workers = 2}),
              SizeIs(1));
  EXPECT_THAT(Partition({{2}, {2}, {}}, std::vector<uint64_t>{100, 100, 50000}, Functions{0, 1, 2},
                        {.workers = 2}),
              SizeIs(1));
}

TEST(Partition, KeepsCallersWithTheCalleeThatTheyShare) {
  const std::vector<uint64_t> costs = {1000, 1000, 1000, 1000, 4000, 4000};
  EXPECT_THAT(
      Partition({{4}, {5}, {5}, {4}, {}, {}}, costs, Functions{0, 1, 2, 3, 4, 5}, {.workers = 2}),
      UnorderedElementsAre(Functions{0, 3, 4}, Functions{1, 2, 5}));
}

// f0 calls f1; f2 and f3 stand alone.
class Recovery : public testing::Test {
 protected:
  ModuleJob::Settlement FailWith(v1::Error::Kind kind, std::optional<uint32_t> suspect,
                                 bool whole = false) {
    engine::Plan plan;
    for (int i = 0; i < 4; ++i) {
      engine::PlannedFunction& function = *plan.add_functions();
      function.mutable_heading()->set_name("f" + std::to_string(i));
      function.set_selected(true);
      function.set_needs_whole_module(whole);
    }
    plan.mutable_functions(0)->add_callees(1);
    ModuleJob job(plan);
    engine::Outcome outcome;
    *outcome.mutable_failure() = MakeError(kind, "it broke");
    if (suspect) outcome.set_suspect(*suspect);
    return job.Settle(job.Assign(job.Open(), {}).at(0), outcome, {});
  }

  static std::vector<Functions> Retried(const ModuleJob::Settlement& settlement) {
    std::vector<Functions> groups;
    groups.reserve(settlement.retries.size());
    for (const engine::CompileWork& work : settlement.retries) {
      groups.emplace_back(work.wanted().begin(), work.wanted().end());
    }
    return groups;
  }
};

TEST_F(Recovery, AFatalErrorFailsItsFunctionAndTheCallers) {
  const ModuleJob::Settlement settlement = FailWith(v1::Error::KIND_CODEGEN, 1);
  ASSERT_THAT(settlement.records, SizeIs(2));
  EXPECT_EQ(settlement.records.at(1).summary.error().message(), "it broke");
  EXPECT_THAT(settlement.records.at(0).summary.error().message(), HasSubstr("needs @f1"));
  EXPECT_FALSE(settlement.records.at(1).key.has_value());
  EXPECT_THAT(Retried(settlement), ElementsAre(Functions{2}, Functions{3}));
}

TEST_F(Recovery, TheFunctionThatReachesALimitGetsATryByItself) {
  const ModuleJob::Settlement settlement = FailWith(v1::Error::KIND_TIME_LIMIT, 2);
  EXPECT_THAT(settlement.records, IsEmpty());
  EXPECT_THAT(Retried(settlement), ElementsAre(Functions{2}, Functions{0}, Functions{1, 3}));
}

TEST_F(Recovery, AModuleThatCannotBeSplitIsNotSplitForALimit) {
  const ModuleJob::Settlement settlement = FailWith(v1::Error::KIND_TIME_LIMIT, 2, /*whole=*/true);
  EXPECT_THAT(settlement.records, SizeIs(4));
  EXPECT_THAT(settlement.retries, IsEmpty());
}

TEST_F(Recovery, AModuleThatCannotBeSplitGoesOnWithoutItsBadFunction) {
  const ModuleJob::Settlement settlement = FailWith(v1::Error::KIND_CODEGEN, 2, /*whole=*/true);
  ASSERT_THAT(settlement.retries, SizeIs(1));
  EXPECT_THAT(settlement.retries[0].kept(), ElementsAre(0, 1, 3));
}

}  // namespace
}  // namespace lanewise
