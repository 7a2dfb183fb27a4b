# Each folder is a layer: one target that may include only its own headers and those of the layers
# that it names.
#
#   lanewise_layer(NAME SOURCES file... [USES target...] [PRIVATE_USES target...])
#
# Headers are included by their path from the root of the project. The root itself is on no include
# path: each layer gets a tree in the build folder with one link, to its own folder, so that an
# include of an undeclared layer does not compile.
function(lanewise_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE_USES")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(tree ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${tree}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${tree}/${folder} SYMBOLIC)

  add_library(lanewise_${name} STATIC ${arg_SOURCES})
  target_include_directories(lanewise_${name} PUBLIC $<BUILD_INTERFACE:${tree}>)
  target_link_libraries(lanewise_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE_USES})
  target_compile_options(lanewise_${name} PRIVATE ${LANEWISE_WARNINGS})
endfunction()

set(LANEWISE_WARNINGS -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -Wno-deprecated-declarations) # Clang 22 warns of what libstdc++ 12 uses inside std::stable_sort.

# lanewise_precompile(NAME HEADER...) precompiles those, and the headers that every layer uses.
function(lanewise_precompile name)
  target_precompile_headers(lanewise_${name} PRIVATE ${ARGN} <algorithm> <filesystem>
    <absl/container/flat_hash_map.h> <absl/status/statusor.h> <absl/strings/str_format.h>
    <absl/strings/str_join.h> <absl/strings/str_split.h> <lanewise/v1/service.pb.h>)
endfunction()
