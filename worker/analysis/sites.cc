#include "worker/analysis/sites.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

namespace lanewise {

Sites::Sites(const llvm::Function& function) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const llvm::DILocation* location = instruction.getDebugLoc().get();
    if (location == nullptr || location->getLine() == 0) continue;
    if (numbers_.try_emplace(location, locations_.size() + 1).second) {
      locations_.push_back(location);
    }
  }
}

}  // namespace lanewise
