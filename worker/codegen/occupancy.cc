#include "worker/codegen/occupancy.h"

#include <algorithm>
#include <array>

#include "llvm/IR/Function.h"
#include "llvm/Support/MathExtras.h"
#include "proto/text.h"
#include "worker/codegen/llvm_compat.h"
#include "worker/codegen/target.h"

namespace lanewise {
namespace {

constexpr unsigned kMaxWorkgroupSize = 1024;

unsigned WavesByVgprs(const Hardware& gpu, unsigned registers) {
  unsigned share = llvm::alignTo(std::max(registers, 1U), gpu.vgpr_granule);
  return std::clamp(gpu.vgprs / share, 1U, gpu.max_waves);
}

unsigned WavesBySgprs(const Hardware& gpu, unsigned registers) {
  if (gpu.generation >= 10) return gpu.max_waves;  // Each wave has its own.
  // Of ten waves, one is lost at each of these steps.
  constexpr std::array kGfx6Steps = {48U, 56U, 64U, 72U, 80U};
  constexpr std::array kGfx8Steps = {80U, 88U, 100U};
  llvm::ArrayRef<unsigned> steps = kGfx6Steps;
  if (gpu.generation >= 8) steps = kGfx8Steps;
  unsigned lost = llvm::count_if(steps, [&](unsigned step) { return registers > step; });
  return std::min(10 - lost, gpu.max_waves);
}

// Like LLVM, takes the best case among the workgroup sizes that the kernel allows.
unsigned WavesByGroups(const Launch& launch, uint64_t lds_bytes) {
  const Hardware& gpu = launch.gpu;
  const unsigned slots = gpu.max_waves * gpu.simds;
  auto groups = [&](unsigned waves) -> unsigned {
    return std::min<uint64_t>({slots / waves, waves == 1 ? slots : gpu.barriers,
                               gpu.lds_bytes / std::max<uint64_t>(lds_bytes, 1)});
  };
  const unsigned small_groups = groups(launch.min_group_waves);
  unsigned waves = groups(launch.max_group_waves) * launch.max_group_waves;
  if (small_groups * launch.min_group_waves > waves) {
    waves = small_groups * std::min(slots / small_groups, launch.max_group_waves);
  }
  return std::clamp(llvm::divideCeil(waves, gpu.simds), 1U, gpu.max_waves);
}

}  // namespace

Launch Launch::For(const llvm::TargetMachine& machine, const llvm::Function& function) {
  const Hardware gpu = Hardware::For(machine, function);
  bool is_graphics = IsEntryPoint(function) && !IsKernel(function) &&
                     function.getCallingConv() != llvm::CallingConv::AMDGPU_CS;
  auto [low_text, high_text] =
      function.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString().split(',');
  unsigned low = 0;
  unsigned high = 0;
  if (low_text.trim().getAsInteger(0, low) || high_text.trim().getAsInteger(0, high) || low < 1 ||
      low > high || high > kMaxWorkgroupSize) {
    low = 1;
    high = is_graphics ? gpu.wave_size : kMaxWorkgroupSize;
  }
  return {
      .gpu = gpu,
      .min_group_waves = llvm::divideCeil(kOccupancyOfBestGroupSize ? low : high, gpu.wave_size),
      .max_group_waves = llvm::divideCeil(high, gpu.wave_size),
      .max_group_size = high,
      .waves_per_eu = function.getFnAttribute("amdgpu-waves-per-eu").getValueAsString().str()};
}

void ExplainOccupancy(const Launch& launch, uint32_t vector_registers,
                      std::optional<uint32_t> dynamic_lds_bytes, v1::FunctionResult& result) {
  result.set_max_workgroup_size(launch.max_group_size);
  if (!launch.waves_per_eu.empty()) result.set_waves_per_eu(ValidText(launch.waves_per_eu));
  v1::Metrics& metrics = *result.mutable_metrics();
  if (!metrics.has_occupancy() || !metrics.has_lds_bytes()) return;
  const Hardware& gpu = launch.gpu;
  unsigned waves = metrics.occupancy();
  uint64_t lds_bytes = metrics.lds_bytes();
  if (dynamic_lds_bytes) {
    lds_bytes += *dynamic_lds_bytes;
    bool fits = lds_bytes <= gpu.max_workgroup_lds_bytes;
    waves = fits ? std::min(waves, WavesByGroups(launch, lds_bytes)) : 0;
    metrics.set_lds_bytes_with_dynamic(std::min<uint64_t>(lds_bytes, UINT32_MAX));
    metrics.set_occupancy_with_dynamic_lds(waves);
  }

  if (waves == gpu.max_waves) {
    result.set_occupancy_limit(v1::OCCUPANCY_LIMIT_HARDWARE);
  } else if (waves == WavesByGroups(launch, 0)) {
    result.set_occupancy_limit(v1::OCCUPANCY_LIMIT_WORKGROUP_SIZE);
  } else if (waves == 0 || waves == WavesByGroups(launch, lds_bytes)) {
    result.set_occupancy_limit(v1::OCCUPANCY_LIMIT_LDS);
  } else if (waves == WavesByVgprs(gpu, vector_registers)) {
    result.set_occupancy_limit(v1::OCCUPANCY_LIMIT_VGPRS);
  } else if (waves == WavesBySgprs(gpu, metrics.sgprs())) {
    result.set_occupancy_limit(v1::OCCUPANCY_LIMIT_SGPRS);
  } else if (!launch.waves_per_eu.empty()) {
    result.set_occupancy_limit(v1::OCCUPANCY_LIMIT_WAVES_PER_EU);
  }
}

}  // namespace lanewise
