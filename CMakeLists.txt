cmake_minimum_required(VERSION 3.25)
file(STRINGS proto/version.h version REGEX kVersion)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Lanewise VERSION ${version} LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(LANEWISE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
string(COMPARE EQUAL ${PROJECT_IS_TOP_LEVEL} OFF is_part_of_another)
option(LANEWISE_CLIENT_ONLY "Build only the client library and a CLI that needs a server"
  ${is_part_of_another})
option(LANEWISE_ENGINE_ONLY "Build only an engine, for the LLVM that LLVM_DIR names" OFF)
option(LANEWISE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

# With the base directory set, several checkouts share one cache.
find_program(CCACHE ccache)
if(PROJECT_IS_TOP_LEVEL AND CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

if(LANEWISE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -DNDEBUG")
  lanewise_sanitize(-fsanitize=undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
endif()

add_subdirectory(proto)
if(LANEWISE_CLIENT_ONLY)
  add_subdirectory(client)
  include(cmake/Install.cmake)
  return()
endif()

include(cmake/Llvm.cmake)
add_subdirectory(worker/analysis)
add_subdirectory(worker/codegen)
add_subdirectory(worker/engine)
if(LANEWISE_ENGINE_ONLY)
  return()
endif()

# Not for the engine: it needs a limit on its address space, and LLVM's allocators poison memory in
# their headers, which only an LLVM built likewise unpoisons.
if(LANEWISE_SANITIZE)
  lanewise_sanitize(-fsanitize=address)
endif()

add_subdirectory(worker/queue)
add_subdirectory(worker/pool)
add_subdirectory(storage)
add_subdirectory(server)
add_subdirectory(client)
include(cmake/Install.cmake)

if(LANEWISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
