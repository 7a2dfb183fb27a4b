// The parts of regression tracking that are easier to pin down by themselves.

#include <gmock/gmock.h>

#include <random>

#include "server/tracking/identity.h"
#include "server/tracking/sequence_diff.h"
#include "server/tracking/timeline.h"

namespace lanewise {
namespace {

using ::testing::ElementsAre;

size_t LongestCommonLength(const std::vector<size_t>& a, const std::vector<size_t>& b) {
  std::vector<std::vector<size_t>> table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      table[i][j] = a[i - 1] == b[j - 1] ? table[i - 1][j - 1] + 1
                                         : std::max(table[i - 1][j], table[i][j - 1]);
    }
  }
  return table.back().back();
}

// Returns how many pairs there are.
size_t ExpectCommon(const std::vector<size_t>& a, const std::vector<size_t>& b) {
  const auto pairs = CommonSubsequence(a, b);
  for (size_t i = 0; i < pairs.size(); ++i) {
    EXPECT_EQ(a.at(pairs[i].first), b.at(pairs[i].second));
    EXPECT_TRUE(i == 0 ||
                (pairs[i - 1].first < pairs[i].first && pairs[i - 1].second < pairs[i].second));
  }
  return pairs.size();
}

std::vector<size_t> RandomTokens(std::mt19937& random, size_t length, size_t alphabet) {
  std::vector<size_t> tokens(length);
  for (size_t& token : tokens) token = random() % alphabet;
  return tokens;
}

TEST(SequenceDiff, FindsALongestCommonSubsequence) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  for (int i = 0; i < 5000 && !HasFailure(); ++i) {
    const std::vector<size_t> a = RandomTokens(random, random() % 25, 2 + (i % 9));
    const std::vector<size_t> b = RandomTokens(random, random() % 25, 2 + (i % 9));
    EXPECT_EQ(ExpectCommon(a, b), LongestCommonLength(a, b))
        << testing::PrintToString(std::pair(a, b));
  }
}

TEST(SequenceDiff, StaysNearTheBestWhenItCutsTheSearchShort) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const std::vector<size_t> a = RandomTokens(random, 30'000, 1000);
  std::vector<size_t> b = a;
  for (size_t i = 0; i < b.size(); i += 5) b[i] = 1000;
  EXPECT_GE(ExpectCommon(a, b), 23'900U);
}

TEST(Identity, FunctionsThatWouldShareOneAreNumbered) {
  v1::ModuleResult module;
  for (const char* name : {"k.llvm.12", "k#2", "k.intern.ab12", "k_0d1d", "kernel.static"})
    module.add_functions()->set_name(name);
  v1::Options options;
  options.add_function_identity()->set_pattern("_(\\dd)+$");
  EXPECT_THAT(FunctionIdentities(module, options),
              ElementsAre("k", "k#2", "k#3", "k#4", "kernel.static"));
}

// Each run is {commit, branch}, and has the next id.
Timeline Make(const std::vector<storage::CommitNode>& commits,
              const std::vector<std::pair<std::string, std::string>>& runs) {
  std::vector<storage::RunNode> nodes;
  nodes.reserve(runs.size());
  for (const auto& [commit, branch] : runs) {
    nodes.push_back(
        {.id = std::ssize(nodes) + 1, .commit = commit, .branch = branch, .complete = true});
  }
  return {{.main_branch = "main"}, nodes, commits};
}

std::vector<std::string> Commits(const std::vector<const Timeline::Run*>& runs) {
  std::vector<std::string> commits;
  commits.reserve(runs.size());
  for (const Timeline::Run* run : runs) commits.push_back(run->commit);
  return commits;
}

TEST(Timeline, AShortCutThroughAMergeDoesNotWinOverALaterAncestor) {
  const Timeline timeline = Make({{"a", {}},
                                  {"b", {"a"}},
                                  {"c", {"b"}},
                                  {"d", {"c"}},
                                  {"side", {"a"}},
                                  {"merge", {"d", "side"}}},
                                 {{"a", "main"}, {"b", "main"}, {"merge", "main"}});
  EXPECT_EQ(timeline.BaselineOf(*timeline.Find(3)).run->commit, "b");
}

TEST(Timeline, ABranchThatMergedMainInStartsFromThatCommit) {
  const Timeline timeline =
      Make({{"a", {}}, {"b", {"a"}}, {"c", {"b"}}, {"f", {"a"}}, {"g", {"f", "b"}}},
           {{"a", "main"}, {"b", "main"}, {"c", "main"}, {"f", "topic"}, {"g", "topic"}});
  EXPECT_EQ(timeline.BaselineOf(*timeline.Find(5)).run->commit, "b");
}

TEST(Timeline, HistoryLeavesOutWhatAForcePushDroppedAndCrossesAGap) {
  const Timeline pushed = Make({{"a", {}}, {"old", {"a"}}, {"new", {"a"}}},
                               {{"a", "main"}, {"old", "main"}, {"new", "main"}});
  EXPECT_THAT(Commits(pushed.Line(*pushed.Head("main"))), ElementsAre("new", "a"));
  const Timeline shallow = Make({{"a", {"unseen"}}, {"c", {"b"}}}, {{"a", "main"}, {"c", "main"}});
  EXPECT_THAT(Commits(shallow.Line(*shallow.Head("main"))), ElementsAre("c", "a"));
}

TEST(Timeline, ACycleOfCommitsEnds) {
  const Timeline timeline = Make({{"a", {"b"}}, {"b", {"a"}}}, {{"a", "main"}, {"b", "main"}});
  EXPECT_THAT(Commits(timeline.Line(*timeline.Find(2))), ElementsAre("b", "a"));
}

}  // namespace
}  // namespace lanewise
