// Runs a kernel lane by lane, and notes what differs between lanes that run together. It shares no
// code with the analysis, and uses none of LLVM's analyses.
//
// Lanes run together as early as they can, which is LLVM's "maximal convergence": those at the same
// block run together if they are in the same iteration of every cycle around it. Which block of an
// irreducible cycle starts an iteration depends on a depth-first search, so each run draws its own.
#pragma once

#include <random>

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace lanewise {

struct Differences {
  // Results that differed, and terminators that sent lanes different ways.
  llvm::DenseSet<const llvm::Instruction*> instructions;
  // Operands that differed. Those of phis are left out.
  llvm::DenseSet<const llvm::Use*> uses;
  // All that ran in two lanes or more at once, and so could have differed.
  llvm::DenseSet<const llvm::Instruction*> compared;
};

// Runs one wave with random arguments, for a bounded number of steps, and adds to `differences`.
// The kernel may have at most 32 blocks. Throws at an instruction that it does not know.
void RunWave(const llvm::Function& kernel, std::mt19937& random, Differences& differences);

}  // namespace lanewise
