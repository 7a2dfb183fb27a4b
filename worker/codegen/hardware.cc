#include "worker/codegen/hardware.h"

#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/TargetParser.h"
#include "worker/codegen/llvm_compat.h"

namespace lanewise {

Hardware Hardware::For(const llvm::TargetMachine& machine, const llvm::Function& function) {
  const llvm::TargetSubtargetInfo& subtarget = *machine.getSubtargetImpl(function);
  // Unlike `checkFeatures`, this is silent about a feature that this LLVM lacks.
  auto has = [&](llvm::StringRef name) {
    llvm::ArrayRef<llvm::SubtargetFeatureKV> all = subtarget.getAllProcessorFeatures();
    const auto* found = llvm::lower_bound(all, name);
    return found != all.end() && name == found->Key && subtarget.hasFeature(found->Value);
  };

  Hardware gpu{};
  gpu.generation = llvm::AMDGPU::getIsaVersion(subtarget.getCPU()).Major;
  gpu.wave_size = has("wavefrontsize32") ? 32 : 64;
  const bool rdna = gpu.generation >= 10;
  if (has("gfx90a-insts")) {  // VGPRs and AGPRs share one file.
    gpu.max_waves = 8, gpu.vgprs = 512, gpu.vgpr_granule = 8;
  } else if (!rdna) {
    gpu.max_waves = 10, gpu.vgprs = 256, gpu.vgpr_granule = 4;
  } else if (has("allocate1_5xvgprs")) {
    gpu.max_waves = 16, gpu.vgprs = 768, gpu.vgpr_granule = 12;
  } else if (has("gfx10-3-insts")) {
    gpu.max_waves = 16, gpu.vgprs = 512, gpu.vgpr_granule = 8;
  } else {
    gpu.max_waves = 20, gpu.vgprs = 512, gpu.vgpr_granule = 4;
  }
  if (rdna && gpu.wave_size == 32) gpu.vgprs *= 2, gpu.vgpr_granule *= 2;

  gpu.max_workgroup_lds_bytes = 32768;
  for (unsigned size : {65536, 163840, 327680}) {
    if (has(kLdsSizeFeature + std::to_string(size))) {
      gpu.max_workgroup_lds_bytes = size;
    }
  }
  const bool paired = rdna && !has("cumode");
  gpu.simds = rdna && !paired && !has("gfx1250-insts") ? 2 : 4;
  gpu.barriers = paired ? 32 : 16;
  gpu.lds_bytes = gpu.max_workgroup_lds_bytes * (paired ? 2 : 1);
  return gpu;
}

}  // namespace lanewise
