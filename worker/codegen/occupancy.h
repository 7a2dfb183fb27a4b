// Says what limits a kernel's occupancy, and what dynamic LDS does to it.
#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/v1/report.pb.h"
#include "worker/codegen/hardware.h"

namespace lanewise {

// What a function asks of the hardware besides registers and static LDS.
struct Launch {
  static Launch For(const llvm::TargetMachine& machine, const llvm::Function& function);

  Hardware gpu;
  unsigned min_group_waves;
  unsigned max_group_waves;
  unsigned max_group_size;
  std::string waves_per_eu;  // The attribute, if it has one.
};

// Given llc's figures in `result`, adds the limit, and the figures with `dynamic_lds_bytes`.
// `vector_registers` counts VGPRs and AGPRs as the hardware allocates them.
void ExplainOccupancy(const Launch& launch, uint32_t vector_registers,
                      std::optional<uint32_t> dynamic_lds_bytes, v1::FunctionResult& result);

}  // namespace lanewise
