lanewise_layer(cli
  SOURCES analyze_command.cc command_line.cc comparing_commands.cc compile_command.cc
          compile_flags.cc gate_flags.cc history_commands.cc project_flags.cc serve_command.cc
          session.cc signals.cc submit_command.cc terminal.cc why_command.cc
  USES lanewise_client lanewise_pool lanewise_report lanewise_server)
target_include_directories(lanewise_cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_sources(lanewise_cli PRIVATE engine_build.cc toolchains_command.cc)
set_property(SOURCE engine_build.cc PROPERTY COMPILE_DEFINITIONS
  LANEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LANEWISE_COMPILER="${CMAKE_CXX_COMPILER}"
  LANEWISE_LINKER_FLAGS="${CMAKE_EXE_LINKER_FLAGS}")

add_executable(lanewise main.cc)
target_link_libraries(lanewise PRIVATE lanewise_cli)
add_dependencies(lanewise lanewise-engine)
