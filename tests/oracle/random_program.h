// Small random kernels with arbitrary control flow.
#pragma once

#include <random>

#include "llvm/IR/Module.h"

namespace lanewise {

// Adds a kernel that takes two i32 arguments. It has branches and switches, and most have nested
// loops with several exits. Some have irreducible cycles. It need not terminate.
llvm::Function* AddRandomKernel(llvm::Module& module, std::mt19937& random);

}  // namespace lanewise
