lanewise_layer(analysis
  SOURCES clobbers.cc control_flow.cc disagreements.cc divergence.cc findings.cc
          function_analysis.cc hazards.cc ir_snapshot.cc ir_text.cc lane_mask_merges.cc listing.cc
          loads.cc machine_snapshot.cc mask_registers.cc opcodes.cc sites.cc snapshot.cc
          sync_dependence.cc traits.cc waterfalls.cc
          isa_links.cc outline.cc
  USES lanewise_proto third_party_llvm)
target_precompile_headers(lanewise_analysis PRIVATE
  <lanewise/v1/report.pb.h> <absl/strings/str_format.h> <llvm/Analysis/UniformityAnalysis.h>
  <llvm/CodeGen/MachineFunction.h> <llvm/CodeGen/MachineRegisterInfo.h> <llvm/IR/Instructions.h>)
