#include "worker/codegen/process_state.h"

#include <bit>

#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace lanewise {

bool ProcessState::Admit(const LoadedModule& loaded) {
  unsigned wanted = 0;
  for (const llvm::Function* function : loaded.functions) {
    const llvm::TargetSubtargetInfo& gpu = *loaded.machine->getSubtargetImpl(*function);
    if (gpu.checkFeatures("+gfx10-insts")) {
      wanted |= gpu.checkFeatures("+gfx10_b-encoding") ? 1U : 2U;
    }
  }
  if (encodings_ != 0 && wanted != 0 && !std::has_single_bit(encodings_ | wanted)) return false;
  encodings_ |= wanted;
  return true;
}

}  // namespace lanewise
