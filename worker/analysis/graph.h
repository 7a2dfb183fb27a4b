// A function as the propagation sees it: numbered nodes and their operands, over a ControlFlow.
// IR and machine IR are both translated to this, so that one engine serves both.
#pragma once

#include <cstdint>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Sequence.h"
#include "worker/analysis/control_flow.h"
#include "worker/analysis/traits.h"

namespace lanewise {

// One output of an instruction, or an argument.
struct Node {
  enum Kind : uint8_t {
    kArgument,
    kPhi,
    kResult,
    kBranch,  // The choice that a block makes between its successors.
    kEffect,  // An instruction that has no result.
  };

  bool IsValue() const { return kind <= kResult; }

  Kind kind = kResult;
  Trait trait = Trait::kPlain;
  bool is_pure = false;  // The same operands give the same result, at any time and in any company.
  bool is_load = false;
  bool is_buffer_load = false;      // Codegen turns it into an intrinsic, which is never scalar.
  bool is_boolean = false;          // It is a lane mask if it is divergent.
  bool is_in_sgprs = false;         // LLVM takes that as proof of uniformity.
  bool compiler_divergent = false;  // LLVM's verdict.
  BlockId block = 0;
  uint32_t first_operand = 0;
  uint32_t operand_count = 0;
};

struct Operand {
  // For phis only, which must tell their incoming constants apart.
  static constexpr NodeId kFirstConstant = 1U << 31;
  static constexpr NodeId kUndefined = kNone;

  bool IsNode() const { return node < kFirstConstant; }

  NodeId node;
  BlockId incoming = kNone;  // For phis.
  // The user reads something that the whole wave shares, even if `node` is divergent: a lane mask
  // as an integer, or the SGPR member of an asm's results.
  bool is_shared = false;
};

class Graph {
 public:
  Graph() = default;
  explicit Graph(ControlFlow flow) : flow_(std::move(flow)), ranges_(flow_.block_count()) {}

  // A block's nodes must be added one after another, in the order of its instructions. Operands may
  // be nodes that are yet to be added.
  void Add(Node node, llvm::ArrayRef<Operand> operands) {
    node.first_operand = operands_.size();
    node.operand_count = operands.size();
    operands_.insert(operands_.end(), operands.begin(), operands.end());
    auto& [first, end] = ranges_[node.block];
    if (first == end) first = nodes_.size();
    nodes_.push_back(node);
    end = nodes_.size();
  }

  const ControlFlow& flow() const { return flow_; }
  NodeId size() const { return nodes_.size(); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  llvm::ArrayRef<Operand> OperandsOf(NodeId id) const {
    return llvm::ArrayRef(operands_).slice(nodes_[id].first_operand, nodes_[id].operand_count);
  }
  auto NodesOf(BlockId block) const {
    return llvm::seq(ranges_[block].first, ranges_[block].second);
  }

 private:
  ControlFlow flow_;
  std::vector<Node> nodes_;
  std::vector<Operand> operands_;
  std::vector<std::pair<NodeId, NodeId>> ranges_;  // By block.
};

}  // namespace lanewise
