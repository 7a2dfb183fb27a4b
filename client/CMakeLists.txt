lanewise_layer(client
  SOURCES client.cc config.cc files.cc inputs.cc lit_script.cc origin.cc process.cc
          project_inputs.cc run_lines.cc sidecar.cc upload.cc
  USES lanewise_rpc)

add_subdirectory(report)
add_subdirectory(cli)
