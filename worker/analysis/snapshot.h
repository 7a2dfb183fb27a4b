// A function at one stage of the pipeline, with its verdicts and the names to report them by.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/v1/analysis.pb.h"
#include "worker/analysis/disagreements.h"
#include "worker/analysis/divergence.h"
#include "worker/analysis/graph.h"

namespace lanewise {

// The virtual functions read the function itself, so they may be called only while it is unchanged.
// The rest stays valid whatever happens to it.
class Snapshot {
 public:
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  virtual ~Snapshot() = default;

  v1::Stage stage() const { return stage_; }
  const Graph& graph() const { return graph_; }
  const Divergence& divergence() const { return *divergence_; }
  const std::vector<Disagreement>& disagreements() const { return disagreements_; }

  // Empty for an instruction without a result. A branch has the name of its block.
  const std::string& Name(NodeId id) const { return labels_[id].name; }
  const std::string& BlockName(BlockId id) const { return block_names_[id]; }
  const std::string& CycleName(CycleId id) const {
    return block_names_[graph_.flow().cycle(id).header];
  }
  uint32_t Site(NodeId id) const { return labels_[id].site; }
  // See isa_links.h. Always 0 for the input, which is analysed before it has links.
  uint32_t Link(NodeId id) const { return labels_[id].link; }
  uint32_t LoopDepth(NodeId id) const { return graph_.flow().Depth(graph_[id].block); }
  // The node of the input that this one stands for, or kNone.
  NodeId Origin(NodeId id) const { return labels_[id].origin; }

  // Refers to a node by its name in the input where it has one.
  v1::Reference Refer(NodeId id) const;
  // The same, with a description of what makes it a source.
  v1::Reference ReferToSource(NodeId id) const;
  v1::Reference ReferToRoot(NodeId id) const { return ReferToSource(divergence_->RootOf(id)); }

  // The intrinsic, callee, opcode or register that a node's trait is about.
  virtual std::string Operation(NodeId id) const = 0;
  // The text of each node.
  virtual std::vector<std::string> Texts() const = 0;

 protected:
  struct Label {
    std::string name;
    uint32_t site = 0;
    uint32_t link = 0;
    NodeId origin = kNone;
  };

  explicit Snapshot(v1::Stage stage) : stage_(stage) {}

  // A subclass fills in these members, and then calls Analyze().
  void Analyze();
  Graph graph_;
  std::vector<Label> labels_;
  std::vector<std::string> block_names_;
  const Snapshot* input_ = nullptr;  // Has the nodes that `Label::origin` names.

 private:
  v1::Stage stage_;
  std::optional<Divergence> divergence_;
  std::vector<Disagreement> disagreements_;
};

// Sets the `location` of `message`, unless `site` is 0.
template <typename Message>
void SetSite(uint32_t site, Message& message) {
  if (site != 0) message.mutable_location()->set_site(site);
}

// "llvm.amdgcn.workitem.id.x (%lane)".
std::string DescribeSource(const v1::Reference& source);

}  // namespace lanewise
