#include "server/tracking/timeline.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace lanewise {

Timeline Timeline::Load(storage::Connection& db, const storage::Project& project) {
  return {project, storage::ListRunNodes(db, project.id), storage::ListCommits(db, project.id),
          storage::ListConfigurations(db, project.id)};
}

Timeline::Timeline(storage::Project project, std::vector<Run> runs,
                   const std::vector<storage::CommitNode>& commits, Configurations configurations)
    : project_(std::move(project)),
      runs_(std::move(runs)),
      configurations_(std::move(configurations)) {
  for (const storage::CommitNode& commit : commits) {
    std::vector<Node> parents;
    parents.reserve(commit.parents.size());
    for (const std::string& parent : commit.parents) parents.push_back(NodeFor(parent));
    const Node node = NodeFor(commit.id);
    commits_[node] = {.known = true, .parents = std::move(parents)};
  }
  for (size_t i = 0; i < runs_.size(); ++i) {
    run_nodes_.push_back(NodeFor(runs_[i].commit));
    commits_[run_nodes_.back()].runs.push_back(i);
  }
  for (Commit& commit : commits_) {
    std::ranges::sort(commit.runs, {},
                      [&](size_t i) { return std::tuple(Rank(runs_[i]), runs_[i].arrival, i); });
  }
}

// Each run with no commit gets a node of its own.
Timeline::Node Timeline::NodeFor(const std::string& id) {
  if (!id.empty()) {
    auto [entry, added] = nodes_.try_emplace(id, commits_.size());
    if (!added) return entry->second;
  }
  commits_.emplace_back();
  return commits_.size() - 1;
}

const Timeline::Run* Timeline::Find(storage::RunId id) const {
  auto found = std::ranges::lower_bound(runs_, id, {}, &Run::id);
  return found != runs_.end() && found->id == id ? &*found : nullptr;
}

std::vector<const Timeline::Run*> Timeline::RunsOfCommit(const Run& run) const {
  const std::vector<size_t>& indexes = commits_[NodeOf(run)].runs;
  std::vector<const Run*> runs;
  for (size_t i = indexes.size(); i-- > 0;) runs.push_back(&runs_[indexes[i]]);
  return runs;
}

const Timeline::Run* Timeline::Head(const std::string& branch) const {
  const std::optional<Node> newest = Newest(branch);
  if (!newest) return nullptr;
  for (Node node : FirstParents(*newest)) {
    if (commits_[node].runs.empty()) continue;
    return std::ranges::max(
        RunsOfCommit(runs_[commits_[node].runs.front()]), {},
        [&](const Run* run) { return std::pair(run->branch == branch, run->complete); });
  }
  // The main branch has moved on, past a gap in the graph.
  auto latest = std::find_if(runs_.rbegin(), runs_.rend(),
                             [&](const Run& run) { return run.branch == branch; });
  return latest == runs_.rend() ? nullptr : &*latest;
}

std::vector<const Timeline::Run*> Timeline::Line(const Run& last) const {
  std::vector<const Run*> line;
  if (last.complete) line.push_back(&last);
  Marks seen(commits_.size());
  const Run* oldest = &last;
  for (const Run* from = &last; from != nullptr;) {
    const std::vector<Node> nodes = FirstParents(NodeOf(*from));
    for (Node node : nodes) {
      if (seen[node]) return line;
      seen[node] = true;
      const size_t first = node == NodeOf(last) ? 0 : line.size();
      for (size_t i = commits_[node].runs.size(); i-- > 0;) {
        const Run& run = runs_[commits_[node].runs[i]];
        auto hides = [&](const Run* other) { return StandsInFor(*other, run); };
        if (run.complete && std::none_of(line.begin() + first, line.end(), hides))
          line.push_back(&run);
        oldest = &run;
      }
    }
    from = commits_[nodes.back()].known ? nullptr : SubmittedBefore(*oldest, last.branch, seen);
  }
  return line;
}

Timeline::Baseline Timeline::BaselineOf(const Run& run) const {
  const std::string& main = project_.main_branch;
  const Node node = NodeOf(run);
  if (!commits_[node].known) {
    Marks itself(commits_.size());
    itself[node] = true;
    for (const std::string& branch : {main, run.branch}) {
      if (const Run* earlier = SubmittedBefore(run, branch, itself)) {
        return {earlier, absl::StrFormat(
                             "the latest earlier run%s%s, since this one came with no git history",
                             branch.empty() ? "" : " on ", branch)};
      }
    }
    return {nullptr, absl::StrFormat("%s has no earlier complete run", main)};
  }

  const std::optional<Node> head = Newest(main);
  if (!head) {
    return {nullptr, absl::StrFormat(
                         "nothing is known of the branch %s: fetch it, or set main_branch", main)};
  }
  // A commit that has been merged is its own merge base, so its branch's first one is looked for.
  Marks on_main = Ancestors(Tips(main));
  Marks first_parents(commits_.size());
  for (Node each : FirstParents(*head)) first_parents[each] = true;
  const bool is_mainline = first_parents[node] || run.branch == main;
  if (on_main[node] && !is_mainline) on_main = first_parents;
  const std::vector<Node> bases =
      is_mainline ? commits_[node].parents
                  : Nearest(commits_[node].parents, [&](Node each) { return bool{on_main[each]}; });
  if (const Run* found = NearestRun(bases, run)) {
    const bool is_base = std::ranges::count(bases, NodeOf(*found)) != 0;
    return {found, is_mainline
                       ? (is_base ? "its parent" : "its nearest ancestor with a complete run")
                       : absl::StrFormat("%sthe merge base with %s",
                                         is_base ? "" : "the nearest complete run before ", main)};
  }
  const Marks ancestors = Ancestors({&node, 1});
  for (Node each = 0; each < commits_.size(); ++each) {
    if (ancestors[each] && !commits_[each].known) {
      return {nullptr, "its git history ends before any complete run: submit one on " + main +
                           ", or fetch more history if the clone is shallow"};
    }
  }
  return {nullptr, absl::StrFormat("none of its ancestors on %s has a complete run", main)};
}

const Timeline::Run* Timeline::Predecessor(const Run& run) const {
  return NearestRun(commits_[NodeOf(run)].parents, run);
}

std::vector<const Timeline::Run*> Timeline::MergedBetween(const Run& from, const Run& to) const {
  const Node start = NodeOf(from);
  std::vector<Node> merged;
  for (Node node = NodeOf(to), steps = 0; node != start && steps < commits_.size(); ++steps) {
    const std::vector<Node>& parents = commits_[node].parents;
    if (parents.empty()) break;
    merged.insert(merged.end(), parents.begin() + 1, parents.end());
    node = parents.front();
  }
  if (merged.empty()) return {};
  const Marks old = Ancestors({&start, 1});
  const Marks inside = Ancestors(merged);
  std::vector<std::pair<size_t, const Run*>> found;  // An ancestor has fewer ancestors.
  for (Node node = 0; node < commits_.size(); ++node) {
    if (const Run* run = inside[node] && !old[node] ? CompleteRun(node, &to) : nullptr) {
      found.emplace_back(std::ranges::count(Ancestors({&node, 1}), true), run);
    }
  }
  std::ranges::sort(found);
  std::vector<const Run*> runs;
  runs.reserve(found.size());
  for (const auto& entry : found) runs.push_back(entry.second);
  return runs;
}

bool Timeline::ShareConfiguration(const Run& a, const Run& b) {
  // A run whose modules all failed early has none, and is compared with any.
  return a.configurations.empty() || b.configurations.empty() ||
         std::ranges::find_first_of(a.configurations, b.configurations) != a.configurations.end();
}

// Includes `of` themselves.
Timeline::Marks Timeline::Ancestors(std::span<const Node> of) const {
  Marks marks(commits_.size());
  std::vector<Node> pending(of.begin(), of.end());
  while (!pending.empty()) {
    const Node node = pending.back();
    pending.pop_back();
    if (marks[node]) continue;
    marks[node] = true;
    pending.insert(pending.end(), commits_[node].parents.begin(), commits_[node].parents.end());
  }
  return marks;
}

// Git has no cycles, but a client could send one.
std::vector<Timeline::Node> Timeline::FirstParents(Node from) const {
  std::vector<Node> nodes = {from};
  while (!commits_[nodes.back()].parents.empty() && nodes.size() <= commits_.size()) {
    nodes.push_back(commits_[nodes.back()].parents.front());
  }
  return nodes;
}

// The commits at which the branch has been seen, in that order.
std::vector<Timeline::Node> Timeline::Tips(const std::string& branch) const {
  std::vector<Node> tips;
  for (const Run& run : runs_) {
    if (run.branch == branch) tips.push_back(NodeOf(run));
  }
  if (auto head = nodes_.find(project_.main_head);
      branch == project_.main_branch && head != nodes_.end()) {
    tips.push_back(head->second);
  }
  return tips;
}

std::optional<Timeline::Node> Timeline::Newest(const std::string& branch) const {
  const std::vector<Node> tips = Tips(branch);
  std::vector<Node> parents;
  for (Node tip : tips)
    parents.insert(parents.end(), commits_[tip].parents.begin(), commits_[tip].parents.end());
  const Marks superseded = Ancestors(parents);
  auto newest =
      std::find_if(tips.rbegin(), tips.rend(), [&](Node tip) { return !superseded[tip]; });
  return newest == tips.rend() ? std::nullopt : std::optional(*newest);
}

std::pair<bool, bool> Timeline::Rank(const Run& run) const {
  return {run.branch == project_.main_branch, !run.ci_url.empty()};
}

// The jobs of a matrix have a run each, and they all count.
bool Timeline::StandsInFor(const Run& better, const Run& run) const {
  if (Rank(better) > Rank(run)) return ShareConfiguration(better, run);
  return std::ranges::includes(better.configurations, run.configurations);
}

// The commit's best complete run that has a configuration of `like`, or of any if that is null.
const Timeline::Run* Timeline::CompleteRun(Node node, const Run* like) const {
  for (size_t i = commits_[node].runs.size(); i-- > 0;) {
    const Run& run = runs_[commits_[node].runs[i]];
    if (run.complete && (like == nullptr || ShareConfiguration(run, *like))) return &run;
  }
  return nullptr;
}

// The wanted commits among `from` and their ancestors that are not behind another such, by
// distance, with first parents first.
std::vector<Timeline::Node> Timeline::Nearest(std::span<const Node> from,
                                              const std::function<bool(Node)>& wanted) const {
  std::vector<Node> queue(from.begin(), from.end());
  std::vector<Node> found;
  std::vector<Node> behind;
  Marks seen(commits_.size());
  for (size_t i = 0; i < queue.size(); ++i) {
    const Node node = queue[i];
    if (seen[node]) continue;
    seen[node] = true;
    const bool is_wanted = wanted(node);
    if (is_wanted) found.push_back(node);
    std::vector<Node>& next = is_wanted ? behind : queue;
    next.insert(next.end(), commits_[node].parents.begin(), commits_[node].parents.end());
  }
  if (found.size() > 1) {
    // A merge's first parent stays, even if the merged branch is ahead of it.
    const Marks hidden = Ancestors(behind);
    std::erase_if(found, [&](Node node) { return hidden[node] && node != from.front(); });
  }
  return found;
}

const Timeline::Run* Timeline::NearestRun(std::span<const Node> from, const Run& like) const {
  for (const Run* shape : {&like, static_cast<const Run*>(nullptr)}) {
    const std::vector<Node> found =
        Nearest(from, [&](Node node) { return CompleteRun(node, shape) != nullptr; });
    if (!found.empty()) return CompleteRun(found.front(), shape);
  }
  return nullptr;
}

const Timeline::Run* Timeline::SubmittedBefore(const Run& run, const std::string& branch,
                                               const Marks& except) const {
  for (size_t i = &run - runs_.data(); i-- > 0;) {
    const Run& earlier = runs_[i];
    if (earlier.complete && earlier.branch == branch && !except[NodeOf(earlier)]) return &earlier;
  }
  return nullptr;
}

}  // namespace lanewise
