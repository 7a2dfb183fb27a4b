# Emits the IR of a HIP or OpenCL target's device code, for Lanewise. This one file is all that a
# project needs. See docs/input.md.
#
#   lanewise_add_ir(NAME TARGET target [ALL] [GPUS gpu...] [SOURCES file...] [OPTIONS flag...]
#                   [OUTPUT_DIRECTORY dir] [BASE_DIRECTORY dir] [OPENCL_COMPILER clang])
#
# Building NAME writes OUTPUT_DIRECTORY/GPU/SOURCE.bc, where SOURCE is relative to BASE_DIRECTORY.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# The steps of the build run this file as a script.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  foreach(output IN LISTS OUTPUTS)
    cmake_path(GET output PARENT_PATH directory)
    file(MAKE_DIRECTORY "${directory}")
  endforeach()
  if(STEP STREQUAL "copy")
    foreach(object output IN ZIP_LISTS OBJECTS OUTPUTS)
      file(COPY_FILE "${object}" "${output}")
    endforeach()
  elseif(STEP STREQUAL "launch")
    # Clang's driver writes no dependency file for device code alone, but its front end will.
    set(words)
    math(EXPR last "${CMAKE_ARGC} - 1")
    foreach(index RANGE 5 ${last})
      string(REPLACE ";" "\\;" word "${CMAKE_ARGV${index}}")
      if(word STREQUAL "-MD")
        list(APPEND words -Xclang -sys-header-deps)
      elseif(word STREQUAL "-MF")
        list(APPEND words -Xclang -dependency-file -Xclang)
      elseif(word STREQUAL "-MT")
        list(APPEND words -Xclang -MT -Xclang)
      else()
        list(APPEND words "${word}")
      endif()
    endforeach()
    execute_process(COMMAND ${words} COMMAND_ERROR_IS_FATAL ANY)
  else()
    set(words)
    foreach(word IN LISTS RUN)
      if(word MATCHES "^SHELL:(.*)")
        separate_arguments(word UNIX_COMMAND "${CMAKE_MATCH_1}")
      endif()
      list(APPEND words ${word})
    endforeach()
    execute_process(COMMAND ${words} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  cmake_policy(POP)
  return()
endif()

# The helpers below read the variables of lanewise_add_ir.

# Sets hip_sources and opencl_sources. If no source says what it is, the C++ ones are HIP, as in a
# target that links hip::device.
function(_lanewise_sort_sources)
  set(hip)
  set(opencl)
  set(cxx)
  foreach(source IN LISTS ARGN)
    if(source MATCHES "^\\$<TARGET_OBJECTS:")
      continue()
    elseif(source MATCHES "\\$<")
      message(FATAL_ERROR "lanewise_add_ir: ${source} is a generator expression: pass SOURCES")
    endif()
    get_source_file_property(path "${source}" LOCATION)
    get_source_file_property(language "${source}" LANGUAGE)
    get_source_file_property(is_header "${source}" HEADER_FILE_ONLY)
    if(source MATCHES "\\.cl$")
      list(APPEND opencl "${path}")
    elseif(is_header)
      continue()
    elseif(language STREQUAL "HIP" OR (language STREQUAL "CXX" AND source MATCHES "\\.(hip|cu)$"))
      list(APPEND hip "${path}")
    elseif(language STREQUAL "CXX")
      list(APPEND cxx "${path}")
    elseif(source MATCHES "\\.hip$")
      message(FATAL_ERROR "lanewise_add_ir: nothing compiles ${source}: enable the HIP language, "
        "or set its LANGUAGE to CXX")
    endif()
  endforeach()
  if(arg_SOURCES OR NOT (hip OR opencl))
    list(APPEND hip ${cxx})
  endif()
  list(REMOVE_DUPLICATES hip)
  list(REMOVE_DUPLICATES opencl)
  set(hip_sources "${hip}" PARENT_SCOPE)
  set(opencl_sources "${opencl}" PARENT_SCOPE)
endfunction()

# Sets `output`. Its name must not depend on where the sources or the build are.
function(_lanewise_name_output source)
  cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${source}" NORMALIZE generated)
  if(generated AND NOT CMAKE_BINARY_DIR STREQUAL CMAKE_SOURCE_DIR)
    file(RELATIVE_PATH relative "${CMAKE_BINARY_DIR}" "${source}")
    set(relative "generated/${relative}")
  else()
    file(RELATIVE_PATH relative "${arg_BASE_DIRECTORY}" "${source}")
    string(REPLACE "../" "__/" relative "${relative}")
  endif()
  set(output "${arg_OUTPUT_DIRECTORY}/${gpu_name}/${relative}.bc" PARENT_SCOPE)
endfunction()

# CMake compiles the sources itself, in a twin of the target, so they get every flag that the
# target's do. The twin's objects are the bitcode.
function(_lanewise_add_hip)
  if(NOT CMAKE_HIP_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "lanewise_add_ir: HIP needs Clang, and ${CMAKE_CXX_COMPILER} is not")
  endif()
  set(twin ${name}-${gpu_name})
  add_library(${twin} OBJECT EXCLUDE_FROM_ALL ${hip_sources})
  foreach(property COMPILE_FLAGS CXX_EXTENSIONS CXX_STANDARD CXX_VISIBILITY_PRESET HIP_EXTENSIONS
      HIP_STANDARD HIP_VISIBILITY_PRESET POSITION_INDEPENDENT_CODE)
    get_property(is_set TARGET ${arg_TARGET} PROPERTY ${property} SET)
    if(is_set)
      get_target_property(value ${arg_TARGET} ${property})
      set_property(TARGET ${twin} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${twin} PROPERTY ${property} "$<TARGET_PROPERTY:${arg_TARGET},${property}>")
  endforeach()
  get_property(libraries TARGET ${arg_TARGET} PROPERTY LINK_LIBRARIES)
  set_property(TARGET ${twin} PROPERTY LINK_LIBRARIES "${libraries}")
  set_target_properties(${twin} PROPERTIES HIP_ARCHITECTURES ${gpu} UNITY_BUILD OFF
    INTERPROCEDURAL_OPTIMIZATION OFF EXPORT_COMPILE_COMMANDS OFF)
  foreach(language CXX HIP)
    set_property(TARGET ${twin} PROPERTY ${language}_COMPILER_LAUNCHER
      "${CMAKE_COMMAND}" -DSTEP=launch -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}" --)
  endforeach()
  if(prerequisites)
    add_dependencies(${twin} ${prerequisites})
  endif()

  # Full debug information can change the code, so a build that has it keeps it.
  if(NOT " ${CMAKE_CXX_FLAGS} ${CMAKE_HIP_FLAGS} " MATCHES " -g(gdb)?[23]? ")
    target_compile_options(${twin} BEFORE PRIVATE
      "$<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:-gline-tables-only>")
  endif()
  # As one group, CMake cannot drop any of these as a repeat of the target's own.
  string(JOIN " " device_only -x hip --no-offload-arch=all --offload-arch=${gpu}
    --offload-device-only --no-gpu-bundle-output -emit-llvm -fno-discard-value-names)
  target_compile_options(${twin} PRIVATE "SHELL:${device_only}" ${arg_OPTIONS})

  set(files)
  foreach(source IN LISTS hip_sources)
    _lanewise_name_output("${source}")
    list(APPEND files "${output}")
  endforeach()
  add_custom_command(OUTPUT ${files} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -DSTEP=copy "-DOBJECTS=$<TARGET_OBJECTS:${twin}>"
            "-DOUTPUTS=${files}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${twin} "$<TARGET_OBJECTS:${twin}>"
    COMMENT "Collecting the IR of ${arg_TARGET} for ${gpu}")
  set(outputs ${outputs} ${files} PARENT_SCOPE)
endfunction()

# CMake has no OpenCL language, so the command is made here.
function(_lanewise_add_opencl source)
  _lanewise_name_output("${source}")
  string(SHA1 hash "${output}")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${name}-${hash}.d")
  set(command "${arg_OPENCL_COMPILER}" -x cl -target amdgcn-amd-amdhsa -O3 -gline-tables-only)
  set(properties COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS)
  set(prefixes -D -I "")
  foreach(property prefix IN ZIP_LISTS properties prefixes)
    get_property(own SOURCE "${source}" PROPERTY ${property})
    string(REPLACE ";" "$<SEMICOLON>${prefix}" own "${own}")
    set(shared "$<TARGET_PROPERTY:${arg_TARGET},${property}>")
    list(APPEND command "$<$<BOOL:${shared}>:${prefix}$<JOIN:${shared},$<SEMICOLON>${prefix}>>")
    if(own)
      list(APPEND command "${prefix}${own}")
    endif()
  endforeach()
  list(APPEND command -mcpu=${gpu} -fno-discard-value-names ${arg_OPTIONS} -MD -MF "${depfile}"
    -c -emit-llvm "${source}" -o "${output}")
  add_custom_command(OUTPUT "${output}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -DSTEP=run "-DRUN=${command}" "-DOUTPUTS=${output}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${source}" ${prerequisites}
    DEPFILE "${depfile}"
    COMMENT "Emitting the IR of ${source} for ${gpu}")
  set(outputs ${outputs} "${output}" PARENT_SCOPE)
endfunction()

function(lanewise_add_ir name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALL"
    "TARGET;OUTPUT_DIRECTORY;BASE_DIRECTORY;OPENCL_COMPILER" "GPUS;SOURCES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "lanewise_add_ir takes NAME TARGET target, and the options at the top of "
      "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  endif()
  get_target_property(home ${arg_TARGET} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "lanewise_add_ir: call it in ${home}, where the properties of "
      "${arg_TARGET}'s sources are")
  endif()

  get_property(architectures TARGET ${arg_TARGET} PROPERTY HIP_ARCHITECTURES)
  foreach(default architectures GPU_TARGETS AMDGPU_TARGETS)
    if(NOT arg_GPUS)
      set(arg_GPUS ${${default}})
    endif()
  endforeach()
  if(NOT arg_GPUS)
    message(FATAL_ERROR "lanewise_add_ir: ${arg_TARGET} names no GPU: pass GPUS gfx942 ...")
  endif()
  list(REMOVE_DUPLICATES arg_GPUS)
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${name})
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT arg_BASE_DIRECTORY)
    set(arg_BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endif()
  cmake_path(ABSOLUTE_PATH arg_BASE_DIRECTORY NORMALIZE)

  set(sources ${arg_SOURCES})
  if(NOT sources)
    get_property(sources TARGET ${arg_TARGET} PROPERTY SOURCES)
  endif()
  _lanewise_sort_sources(${sources})
  if(NOT hip_sources AND NOT opencl_sources)
    message(FATAL_ERROR "lanewise_add_ir: ${arg_TARGET} has no HIP or OpenCL source")
  endif()
  if(opencl_sources AND NOT arg_OPENCL_COMPILER)
    find_program(LANEWISE_OPENCL_COMPILER NAMES amdclang clang-22 clang
      HINTS ENV ROCM_PATH /opt/rocm REQUIRED PATH_SUFFIXES bin)
    set(arg_OPENCL_COMPILER "${LANEWISE_OPENCL_COMPILER}")
  endif()
  get_property(prerequisites TARGET ${arg_TARGET} PROPERTY MANUALLY_ADDED_DEPENDENCIES)

  set(outputs)
  foreach(gpu IN LISTS arg_GPUS)
    string(REPLACE ":" "_" gpu_name ${gpu})
    if(hip_sources)
      _lanewise_add_hip()
    endif()
    foreach(source IN LISTS opencl_sources)
      _lanewise_add_opencl("${source}")
    endforeach()
  endforeach()

  # The IR of a source or a GPU that has gone would still be submitted with the directory.
  foreach(old IN LISTS LANEWISE_IR_OF_${name})
    if(NOT old IN_LIST outputs)
      file(REMOVE "${old}")
    endif()
  endforeach()
  set(LANEWISE_IR_OF_${name} "${outputs}" CACHE INTERNAL "")
  add_custom_target(${name} DEPENDS ${outputs})
  if(arg_ALL)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
endfunction()

cmake_policy(POP)
