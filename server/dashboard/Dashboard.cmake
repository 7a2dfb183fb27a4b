# Bundles the dashboard into `dashboard_files`, which the HTTP layer embeds.
#
# Packages and generated types go beside the sources, where editors and linters look for them.

find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(source ${CMAKE_CURRENT_LIST_DIR})
set(dashboard_dir ${PROJECT_BINARY_DIR}/dashboard)
set(dashboard_files app.css app.js icon.svg index.html layout.js licenses.txt
  inter-latin-wght-normal.woff2 jetbrains-mono-latin-wght-normal.woff2)
list(TRANSFORM dashboard_files PREPEND ${dashboard_dir}/)

set(packages ${source}/node_modules/.package-lock.json)
add_custom_command(
  OUTPUT ${packages}
  COMMAND ${NPM} ci --ignore-scripts --loglevel=error
  DEPENDS ${source}/package-lock.json
  WORKING_DIRECTORY ${source}
  COMMENT "Installing the dashboard's packages")
add_custom_target(dashboard_packages DEPENDS ${packages})

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/lanewise/v1/*.proto)
set(types ${source}/generated/lanewise/v1/service_pb.ts)
add_custom_command(
  OUTPUT ${types}
  COMMAND ${CMAKE_COMMAND} -E make_directory generated
  COMMAND ${PROTOC} -I${PROJECT_SOURCE_DIR}/proto --plugin=node_modules/.bin/protoc-gen-es
          --es_out=generated --es_opt=target=ts ${protos}
  DEPENDS ${protos} ${packages}
  WORKING_DIRECTORY ${source}
  COMMENT "Generating the dashboard's types")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source}/src/* ${source}/tests/*)
add_custom_command(
  OUTPUT ${dashboard_files}
  COMMAND ${NODE} bundle.js ${dashboard_dir}
  DEPENDS ${sources} ${types} ${source}/bundle.js ${PROJECT_SOURCE_DIR}/examples/blur.ll
  WORKING_DIRECTORY ${source}
  COMMENT "Bundling the dashboard")
add_custom_target(lanewise_dashboard DEPENDS ${dashboard_files})
add_dependencies(lanewise_dashboard dashboard_packages)
