# Finds the libraries. `dev` lists the Debian packages that hold them.
#
# LLVM, gRPC, Protobuf and Abseil are linked statically: loading them as shared libraries takes
# longer than all the rest of a cached run.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# lanewise_static_package(NAME MODULE...) makes a target of pkg-config modules' static archives.
# Inside another project it takes the shared ones, which that project's own use of them will.
function(lanewise_static_package name)
  if(NOT PROJECT_IS_TOP_LEVEL)
    pkg_check_modules(${name} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${ARGN})
    add_library(${name} ALIAS PkgConfig::${name})
    return()
  endif()
  pkg_check_modules(${name} REQUIRED QUIET ${ARGN})
  set(system_libraries c m dl rt pthread atomic z ssl crypto)
  set(archives)
  set(shared)
  foreach(library IN LISTS ${name}_STATIC_LIBRARIES)
    if(library IN_LIST system_libraries)
      list(APPEND shared ${library})
    else()
      find_library(${library}_ARCHIVE lib${library}.a HINTS ${${name}_STATIC_LIBRARY_DIRS} REQUIRED)
      mark_as_advanced(${library}_ARCHIVE)
      list(APPEND archives ${${library}_ARCHIVE})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES archives)
  list(REMOVE_DUPLICATES shared)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
  target_link_libraries(${name} INTERFACE
    -Wl,--start-group ${archives} -Wl,--end-group ${shared} Threads::Threads)
endfunction()

set(base_modules protobuf absl_statusor absl_status absl_str_format absl_strings absl_flat_hash_map
  absl_flat_hash_set absl_synchronization absl_time)
lanewise_static_package(third_party_base ${base_modules})
find_program(PROTOC protoc REQUIRED)
add_link_options(-Wl,--gc-sections -Wl,--as-needed -Wl,--build-id=sha1)
if(NOT LANEWISE_CLIENT_ONLY)
  lanewise_static_package(third_party_seccomp libseccomp)
endif()
if(LANEWISE_ENGINE_ONLY)
  return()
endif()

set(grpc_modules grpc++ grpc gpr protobuf re2 libcrypto)
lanewise_static_package(third_party_grpc ${grpc_modules})
lanewise_static_package(third_party_re2 re2)
list(JOIN base_modules " " LANEWISE_CLIENT_MODULES)
list(JOIN grpc_modules " " more_modules)
string(APPEND LANEWISE_CLIENT_MODULES " ${more_modules}")
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
if(LANEWISE_CLIENT_ONLY)
  return()
endif()

lanewise_static_package(third_party_zstd libzstd)
lanewise_static_package(third_party_sqlite sqlite3)
find_library(GRPC_REFLECTION_ARCHIVE libgrpc++_reflection.a REQUIRED)
find_library(SQLITECPP_ARCHIVE libSQLiteCpp.a REQUIRED)
find_path(BEAST_INCLUDE_DIR boost/beast/http/parser.hpp REQUIRED)
