lanewise_layer(client
  SOURCES client.cc config.cc files.cc git_log.cc inputs.cc lit_script.cc origin.cc process.cc
          project_inputs.cc run_lines.cc sidecar.cc upload.cc
  USES lanewise_rpc)
lanewise_precompile(client)
add_library(Lanewise::client ALIAS lanewise_client)
target_compile_features(lanewise_client PUBLIC cxx_std_20)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(report)
  add_subdirectory(cli)
endif()
