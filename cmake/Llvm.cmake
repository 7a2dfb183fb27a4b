# Finds LLVM, as an installation or a build tree, and makes the target third_party_llvm of it.

if(LANEWISE_ENGINE_ONLY)
  # find_package would fall back on another LLVM without a word.
  if(NOT EXISTS "${LLVM_DIR}/LLVMConfig.cmake")
    message(FATAL_ERROR "Set LLVM_DIR to the lib/cmake/llvm of an LLVM build tree or installation")
  endif()
  find_package(LLVM REQUIRED CONFIG)
else()
  find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
endif()
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "${LLVM_DIR} is LLVM ${LLVM_PACKAGE_VERSION}, and an engine needs 19 or later")
endif()
if(NOT AMDGPU IN_LIST LLVM_TARGETS_TO_BUILD)
  message(FATAL_ERROR "${LLVM_DIR} has no AMDGPU target: add it to LLVM_TARGETS_TO_BUILD")
endif()
if(LLVM_DEFINITIONS MATCHES "_GLIBCXX_DEBUG")
  message(FATAL_ERROR "${LLVM_DIR} was built with _GLIBCXX_DEBUG (LLVM_ENABLE_EXPENSIVE_CHECKS), "
    "whose containers are not those of the system's Protobuf")
endif()

llvm_map_components_to_libnames(llvm_libraries
  AMDGPUAsmParser AMDGPUCodeGen AMDGPUDesc AMDGPUInfo IRReader MIRParser)

# An engine starts faster with LLVM's components than with libLLVM, which is for installations that
# have nothing else.
set(components_missing ON)
if(TARGET LLVMAMDGPUCodeGen)
  get_target_property(location LLVMAMDGPUCodeGen LOCATION)
  if(EXISTS "${location}")
    set(components_missing OFF)
  endif()
endif()
option(LANEWISE_LINK_LLVM_DYLIB "Link libLLVM even where its components are there" OFF)
if(LANEWISE_LINK_LLVM_DYLIB OR components_missing)
  if(NOT TARGET LLVM)
    message(FATAL_ERROR "${LLVM_DIR} has no libraries to link: build its llc first")
  endif()
  set(llvm_libraries LLVM)
endif()

add_library(third_party_llvm INTERFACE)
target_include_directories(third_party_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(third_party_llvm INTERFACE ${llvm_libraries})
if(LLVM_ENABLE_ASSERTIONS)
  # Some of LLVM's classes have other members then.
  target_compile_options(third_party_llvm INTERFACE -UNDEBUG)
endif()

# lanewise_record_llvm(ENGINE) writes ENGINE.inputs as the program is linked: the files of LLVM that
# it is out of date without. See worker/pool/engine_files.h.
function(lanewise_record_llvm engine)
  set(pending ${llvm_libraries})
  set(seen)
  set(archives)
  while(pending)
    list(POP_FRONT pending library)
    if(library IN_LIST seen OR NOT library MATCHES "^LLVM" OR NOT TARGET ${library})
      continue()
    endif()
    list(APPEND seen ${library})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives $<TARGET_FILE:${library}>)
      get_target_property(needed ${library} INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${needed})
    endif()
  endwhile()
  add_custom_command(TARGET ${engine} PRE_LINK VERBATIM
    COMMAND ${CMAKE_COMMAND} -DENGINE=$<TARGET_FILE:${engine}> "-DARCHIVES=${archives}"
            -DBUILD_DIR=${PROJECT_BINARY_DIR} -DBUILD_TOOL=${CMAKE_MAKE_PROGRAM}
            -P ${PROJECT_SOURCE_DIR}/cmake/RecordLlvm.cmake)
endfunction()
