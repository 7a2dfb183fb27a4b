#include "tests/conformance/llvm_format.h"

#include "llvm/CodeGen/MachineCycleAnalysis.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "tests/support/in_process.h"
#include "worker/analysis/machine_snapshot.h"

namespace lanewise {
namespace {

template <typename Function, typename SnapshotT>
class Printer {
 public:
  Printer(Function& function, const SnapshotT& snapshot, const Reversed& reversed,
          llvm::raw_ostream& out)
      : function_(function), snapshot_(snapshot), reversed_(reversed), out_(out) {
    cycles_.compute(function);
  }

  void Print() {
    const Graph& graph = snapshot_.graph();
    if (llvm::none_of(llvm::seq(graph.size()), [&](NodeId id) { return IsDivergent(id); })) {
      out_ << "ALL VALUES UNIFORM\n";
      return;
    }
    if constexpr (kIsIr) {
      const char* heading = "DIVERGENT ARGUMENTS:\n";
      for (const llvm::Argument& argument : function_.args()) {
        if (!IsDivergent(snapshot_.Find(&argument))) continue;
        out_ << std::exchange(heading, "") << Mark(true) << argument << "\n";
      }
    }
    PrintCycles("CYCLES ASSUMED DIVERGENT:\n", &Divergence::IsDivergentCycle);
    PrintCycles("CYCLES WITH DIVERGENT EXIT:\n", &Divergence::HasDivergentExit);
    BlockId id = 0;
    for (const auto& block : function_) PrintBlock(block, id++);
  }

 private:
  using Context = llvm::GenericSSAContext<Function>;
  static constexpr bool kIsIr = std::is_same_v<Function, llvm::Function>;
  static constexpr const char* kNewline = kIsIr ? "\n" : "";  // Machine instructions bring theirs.

  static const char* Mark(bool is_divergent) {
    return is_divergent ? "  DIVERGENT: " : "             ";
  }

  bool IsDivergent(NodeId id) const {
    if (id == kNone || snapshot_.graph()[id].kind == Node::kEffect) return false;
    return snapshot_.divergence().IsDivergent(id) !=
           reversed_.contains({function_.getName().str(), snapshot_.Name(id)});
  }

  // Inner cycles come first.
  void PrintCycles(const char* heading, bool (Divergence::*is_listed)(CycleId) const) {
    const ControlFlow& flow = snapshot_.graph().flow();
    for (CycleId id = flow.cycle_count() - 1; id != kNoCycle; --id) {
      if (!(snapshot_.divergence().*is_listed)(id)) continue;
      // All that a divergent cycle holds is divergent too, which LLVM leaves unsaid.
      if (is_listed == &Divergence::IsDivergentCycle &&
          snapshot_.divergence().IsDivergentCycle(flow.cycle(id).parent)) {
        continue;
      }
      const auto* cycle = cycles_.getCycle(&*std::next(function_.begin(), flow.cycle(id).header));
      out_ << std::exchange(heading, "") << "  " << cycle->print(cycles_.getSSAContext()) << "\n";
    }
  }

  void PrintBlock(const Context::BlockT& block, BlockId id) {
    const Context& context = cycles_.getSSAContext();
    out_ << "\nBLOCK " << context.print(&block) << "\nDEFINITIONS\n";
    llvm::SmallVector<typename Context::ConstValueRefT> values;
    Context::appendBlockDefs(values, block);
    for (auto value : values) {
      out_ << Mark(IsDivergent(snapshot_.Find(value))) << context.print(value) << kNewline;
    }
    out_ << "TERMINATORS\n";
    const bool has_divergent_branch = llvm::any_of(snapshot_.graph().NodesOf(id), [&](NodeId node) {
      return snapshot_.graph()[node].kind == Node::kBranch && IsDivergent(node);
    });
    llvm::SmallVector<const typename Context::InstructionT*> terminators;
    Context::appendBlockTerms(terminators, block);
    for (const auto* terminator : terminators) {
      out_ << Mark(has_divergent_branch) << context.print(terminator) << kNewline;
    }
    out_ << "END BLOCK\n";
  }

  Function& function_;
  const SnapshotT& snapshot_;
  const Reversed& reversed_;
  llvm::raw_ostream& out_;
  llvm::GenericCycleInfo<Context> cycles_;
};

}  // namespace

std::string PrintInLlvmFormat(const LoadedModule& loaded, const Reversed& reversed) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (llvm::Function* function : loaded.functions) {
    if (loaded.machine_functions == nullptr) {
      out << "UniformityInfo for function '" << function->getName() << "':\n";
      Printer(*function, AnalyzedIr(loaded, *function).snapshot, reversed, out).Print();
    } else if (auto* code = loaded.machine_functions->getMachineFunction(*function)) {
      out << "MachineUniformityInfo for function:  @" << function->getName() << "\n";
      Printer(*code, MachineSnapshot(*code, Sites(*function), false), reversed, out).Print();
    }
  }
  return text;
}

}  // namespace lanewise
