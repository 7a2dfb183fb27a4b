# The script of lanewise_record_llvm. A static engine depends on LLVM's archives. A shared one loads
# its libraries afresh, and depends on the headers that it was compiled with, which Ninja knows.
cmake_minimum_required(VERSION 3.25)

set(files ${ARCHIVES})
if(NOT files AND EXISTS ${BUILD_DIR}/build.ninja)
  execute_process(COMMAND ${BUILD_TOOL} -C ${BUILD_DIR} -n -t deps
    OUTPUT_FILE ${ENGINE}.deps COMMAND_ERROR_IS_FATAL ANY)
  file(STRINGS ${ENGINE}.deps files REGEX "^ +/(.*/)?include/(.*/)?llvm/" ENCODING UTF-8)
  file(REMOVE ${ENGINE}.deps)
  list(REMOVE_DUPLICATES files)
  list(TRANSFORM files STRIP)
endif()

# It would replace every time stamp.
unset(ENV{SOURCE_DATE_EPOCH})
set(record)
foreach(file IN LISTS files)
  file(SIZE ${file} bytes)
  file(TIMESTAMP ${file} seconds "%s" UTC)
  string(APPEND record "${bytes} ${seconds} ${file}\n")
endforeach()
# If the link fails, the old engine must not be left with the new record.
file(REMOVE ${ENGINE})
file(WRITE ${ENGINE}.inputs "${record}")
