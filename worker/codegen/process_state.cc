#include "worker/codegen/process_state.h"

#include <bit>

#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Constants.h"

namespace lanewise {
namespace {

constexpr llvm::StringLiteral kStrategyHint = "llvm.amdgcn.iglp.opt";

bool AnySchedulesWithStatics(const llvm::Module& module) {
  const llvm::Function* hint = module.getFunction(kStrategyHint);
  return hint != nullptr && llvm::any_of(hint->users(), [](const llvm::User* user) {
           const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
           return call != nullptr && SchedulesWithStatics(*call);
         });
}

}  // namespace

bool SchedulesWithStatics(const llvm::CallBase& call) {
  return call.getCalledOperand()->getName() == kStrategyHint &&
         !llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->isZero();
}

bool ProcessState::Admit(const LoadedModule& loaded) {
  unsigned encodings = 0;
  std::vector<llvm::FeatureBitset> features;
  for (const llvm::Function* function : loaded.functions) {
    const llvm::TargetSubtargetInfo& gpu = *loaded.machine->getSubtargetImpl(*function);
    if (gpu.checkFeatures("+gfx10-insts")) {
      encodings |= gpu.checkFeatures("+gfx10_b-encoding") ? 1U : 2U;
    }
    if (loaded.options.global_isel() && !llvm::is_contained(features, gpu.getFeatureBits())) {
      features.push_back(gpu.getFeatureBits());
    }
  }
  const bool schedules = AnySchedulesWithStatics(*loaded.module);
  if (encodings_ != 0 && encodings != 0 && !std::has_single_bit(encodings_ | encodings))
    return false;
  if (!features_.empty() && !features.empty() && (features != features_ || features.size() > 1))
    return false;
  if (scheduled_with_statics_ && schedules) return false;
  encodings_ |= encodings;
  if (features_.empty()) features_ = std::move(features);
  scheduled_with_statics_ |= schedules;
  return true;
}

}  // namespace lanewise
