lanewise_layer(cli
  SOURCES analyze_command.cc command_line.cc comparing_commands.cc compile_command.cc
          compile_flags.cc gate_flags.cc history_commands.cc project_flags.cc service_flags.cc
          session.cc signals.cc status_command.cc submit_command.cc terminal.cc token_command.cc
          why_command.cc
  USES lanewise_client lanewise_report
  PRIVATE_USES third_party_re2)
lanewise_precompile(cli)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
target_include_directories(lanewise_cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})

add_executable(lanewise main.cc)
target_link_libraries(lanewise PRIVATE lanewise_cli)

if(LANEWISE_CLIENT_ONLY)
  target_sources(lanewise_cli PRIVATE client_only.cc)
  return()
endif()

target_sources(lanewise_cli PRIVATE database_commands.cc engine_build.cc local_service.cc
  serve_command.cc toolchains_command.cc worker_command.cc)
target_link_libraries(lanewise_cli PRIVATE lanewise_pool lanewise_server lanewise_storage)
set_property(SOURCE engine_build.cc PROPERTY COMPILE_DEFINITIONS
  LANEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LANEWISE_COMPILER="${CMAKE_CXX_COMPILER}"
  LANEWISE_LINKER_FLAGS="${CMAKE_EXE_LINKER_FLAGS}")
add_dependencies(lanewise lanewise-engine)
