// The sizes of a GPU that decide occupancy. LLVM keeps its own in headers that it does not install,
// so tests check this table against the occupancy that LLVM reports on every GPU.
#pragma once

namespace llvm {
class Function;
class TargetMachine;
}  // namespace llvm

namespace lanewise {

struct Hardware {
  // Wave size and workgroup mode can differ between the functions of a module.
  static Hardware For(const llvm::TargetMachine& machine, const llvm::Function& function);

  unsigned generation;  // 6 for gfx6xx, 11 for gfx11xx.
  unsigned wave_size;
  unsigned max_waves;     // On one SIMD.
  unsigned vgprs;         // On one SIMD, for each lane, shared by its waves.
  unsigned vgpr_granule;  // A wave's share is a multiple of this.

  // A workgroup runs on one compute unit, or from gfx10 on one pair of them. These describe that.
  unsigned simds;
  unsigned barriers;  // Each workgroup of more than one wave takes one.
  unsigned lds_bytes;
  unsigned max_workgroup_lds_bytes;
};

}  // namespace lanewise
