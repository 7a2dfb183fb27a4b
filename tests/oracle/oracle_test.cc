// Checks verdicts against what lanes really compute. LANEWISE_ORACLE_PROGRAMS sets how many random
// programs are run; program N always has the seed N.
#include <cstdlib>
#include <iostream>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "tests/oracle/random_program.h"
#include "tests/oracle/wave.h"
#include "tests/support/in_process.h"

namespace lanewise {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int kRunsPerProgram = 4;

// What was called uniform and then differed between lanes.
struct Mistakes {
  std::vector<std::string> ours;
  std::vector<std::string> llvms;
  size_t uniform_checked = 0;
};

Mistakes Judge(const llvm::Function& kernel, const IrSnapshot& snapshot, std::mt19937& random) {
  Differences differences;
  for (int run = 0; run < kRunsPerProgram; ++run) RunWave(kernel, random, differences);
  Mistakes mistakes;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const NodeId id = snapshot.Find(&instruction);
    const bool is_uniform = snapshot.IsUniform(instruction);
    mistakes.uniform_checked += is_uniform && snapshot.graph()[id].kind != Node::kEffect &&
                                differences.compared.contains(&instruction);
    if (differences.instructions.contains(&instruction)) {
      if (is_uniform) mistakes.ours.push_back(snapshot.Name(id));
      if (!snapshot.graph()[id].compiler_divergent) mistakes.llvms.push_back(snapshot.Name(id));
    }
    for (const llvm::Use& use : instruction.operands()) {
      if (differences.uses.contains(&use) && snapshot.CauseOfUse(use).Next() == kNone) {
        mistakes.ours.push_back("an operand of " + snapshot.Name(id));
      }
    }
  }
  return mistakes;
}

bool AllChainsEndAtSources(const Snapshot& snapshot) {
  const Divergence& divergence = snapshot.divergence();
  return llvm::all_of(divergence.divergent_nodes(), [&](NodeId id) {
    for (NodeId steps = 0; steps < snapshot.graph().size(); ++steps) {
      const NodeId next = divergence.CauseOf(id).Next();
      if (next == kNone) return IsSource(snapshot.graph()[id].trait);
      id = next;
    }
    return false;
  });
}

std::string Print(const llvm::Function& function) {
  std::string text;
  llvm::raw_string_ostream out(text);
  function.print(out);
  return text;
}

TEST(Oracle, CatchesTheFaultsOfLlvm22) {
  auto file = llvm::MemoryBuffer::getFile(LANEWISE_SOURCE_DIR "/tests/cases/llvm22_unsafe.ll");
  const std::unique_ptr<LoadedModule> loaded = Load((*file)->getBuffer().str());
  ASSERT_EQ(loaded->functions.size(), 2);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (const llvm::Function* kernel : loaded->functions) {
    const Mistakes mistakes = Judge(*kernel, AnalyzedIr(*loaded, *kernel).snapshot, random);
    EXPECT_THAT(mistakes.llvms, ElementsAre("%wrong"));
    EXPECT_THAT(mistakes.ours, IsEmpty());
  }
}

TEST(Oracle, NothingUniformDiffersBetweenLanes) {
  const char* setting = std::getenv("LANEWISE_ORACLE_PROGRAMS");
  const size_t programs = setting != nullptr ? std::stoul(setting) : 5000;
  const std::unique_ptr<LoadedModule> loaded = Load("target triple = \"amdgcn-amd-amdhsa\"");
  size_t uniform_checked = 0;
  size_t nested = 0;
  size_t irreducible = 0;
  size_t llvm_wrong = 0;
  for (size_t seed = 0; seed < programs; ++seed) {
    std::mt19937 random(seed);
    llvm::Function* kernel = AddRandomKernel(*loaded->module, random);
    const AnalyzedIr analyzed(*loaded, *kernel);
    const Mistakes mistakes = Judge(*kernel, analyzed.snapshot, random);
    ASSERT_THAT(mistakes.ours, IsEmpty()) << "seed " << seed << "\n" << Print(*kernel);
    ASSERT_TRUE(AllChainsEndAtSources(analyzed.snapshot)) << "seed " << seed;

    const ControlFlow& flow = analyzed.snapshot.graph().flow();
    const auto cycles = llvm::seq<CycleId>(0, flow.cycle_count());
    nested += llvm::any_of(cycles, [&](CycleId id) { return flow.cycle(id).depth > 1; });
    irreducible += llvm::any_of(cycles, [&](CycleId id) { return !flow.cycle(id).reducible; });
    uniform_checked += mistakes.uniform_checked;
    llvm_wrong += !mistakes.llvms.empty();
    kernel->eraseFromParent();
  }
  std::cout << programs << " programs, " << nested << " with nested cycles and " << irreducible
            << " with irreducible ones; " << uniform_checked
            << " uniform verdicts held; LLVM was wrong in " << llvm_wrong << " programs\n";
  // An analysis that called everything divergent, or programs without loops, would pass the above.
  EXPECT_GT(uniform_checked, 10 * programs);
  EXPECT_GT(nested, programs / 10);
  EXPECT_GT(irreducible, programs / 20);
  EXPECT_GT(llvm_wrong, 0);
}

}  // namespace
}  // namespace lanewise
