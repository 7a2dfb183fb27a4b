lanewise_layer(cli
  SOURCES analyze_command.cc command_line.cc compile_command.cc compile_flags.cc serve_command.cc
          session.cc signals.cc terminal.cc why_command.cc
  USES lanewise_client lanewise_report lanewise_server)
target_include_directories(lanewise_cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_compile_definitions(lanewise_cli PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")

add_executable(lanewise main.cc)
target_link_libraries(lanewise PRIVATE lanewise_cli)
add_dependencies(lanewise lanewise-engine)
