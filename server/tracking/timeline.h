// Places a project's runs on its commit graph.
//
// Runs come in any order, and most commits have none. Clients send the ancestry that they have, so
// the graph may have gaps, as after a shallow clone, and is empty for a project outside git. Where
// it says nothing of what came before a run, the order of submission does.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/catalog.h"

namespace lanewise {

class Timeline {
 public:
  using Run = storage::RunNode;
  using Configurations = std::map<int64_t, storage::Configuration>;

  static Timeline Load(storage::Connection& db, const storage::Project& project);
  Timeline(storage::Project project, std::vector<Run> runs,
           const std::vector<storage::CommitNode>& commits, Configurations configurations = {});

  const storage::Project& project() const { return project_; }
  const std::vector<Run>& runs() const { return runs_; }
  const Configurations& configurations() const { return configurations_; }
  const Run* Find(storage::RunId id) const;

  // All the runs of its commit, the best first: those on the main branch, then those from CI, then
  // the one sent last. So what someone tries at their desk does not become the team's baseline.
  std::vector<const Run*> RunsOfCommit(const Run& run) const;
  // The run of the branch's newest commit that has one, or null.
  const Run* Head(const std::string& branch) const;

  // `last`, if it is complete, and the complete runs along its first parents; the latest first. Of
  // a commit's runs, those are left out that a better one stands in for.
  std::vector<const Run*> Line(const Run& last) const;

  struct Baseline {
    const Run* run = nullptr;
    std::string reason;  // Why this one, or why there is none.
  };
  Baseline BaselineOf(const Run& run) const;

  // The nearest complete run among the ancestors of `run`, on any branch, or null.
  const Run* Predecessor(const Run& run) const;
  // The complete runs that came into `to` since `from` through merges, ancestors first.
  std::vector<const Run*> MergedBetween(const Run& from, const Run& to) const;

  static bool ShareConfiguration(const Run& a, const Run& b);

 private:
  using Node = uint32_t;
  using Marks = std::vector<bool>;
  struct Commit {
    bool known = false;  // Whether its parents are.
    std::vector<Node> parents;
    std::vector<size_t> runs;  // The best last.
  };

  Node NodeFor(const std::string& id);
  Node NodeOf(const Run& run) const { return run_nodes_[&run - runs_.data()]; }
  Marks Ancestors(std::span<const Node> of) const;
  std::vector<Node> FirstParents(Node from) const;
  std::vector<Node> Tips(const std::string& branch) const;
  std::optional<Node> Newest(const std::string& branch) const;
  std::pair<bool, bool> Rank(const Run& run) const;
  bool StandsInFor(const Run& better, const Run& run) const;
  const Run* CompleteRun(Node node, const Run* like) const;
  std::vector<Node> Nearest(std::span<const Node> from,
                            const std::function<bool(Node)>& wanted) const;
  const Run* NearestRun(std::span<const Node> from, const Run& like) const;
  const Run* SubmittedBefore(const Run& run, const std::string& branch, const Marks& except) const;

  storage::Project project_;
  std::vector<Run> runs_;
  Configurations configurations_;
  std::vector<Node> run_nodes_;
  std::vector<Commit> commits_;
  absl::flat_hash_map<std::string, Node> nodes_;
};

}  // namespace lanewise
