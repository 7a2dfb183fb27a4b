lanewise_layer(codegen
  SOURCES analysis_observers.cc assembly.cc compile.cc diagnostics.cc function_hash.cc hardware.cc
          input_file.cc instruction_classes.cc llvm_compat.cc llvm_setup.cc loaded_module.cc
          local_calls.cc module_graph.cc module_reader.cc occupancy.cc pipeline.cc plan.cc
          process_state.cc readiness.cc spills.cc symbolic_figures.cc target.cc unit.cc
  USES lanewise_analysis lanewise_proto third_party_llvm)
target_precompile_headers(lanewise_codegen PRIVATE
  <lanewise/v1/engine.pb.h> <absl/status/statusor.h> <absl/strings/str_format.h>
  <llvm/CodeGen/MachineFunction.h> <llvm/CodeGen/MachineModuleInfo.h> <llvm/IR/Instructions.h>
  <llvm/IR/Module.h> <llvm/Target/TargetMachine.h>)
