find_package(GTest REQUIRED)

# lanewise_test_program(NAME SOURCES file... USES target...) makes a program for a check.
function(lanewise_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE LANEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests spend their time in the product, and compile much faster unoptimised.
  target_compile_options(${name} PRIVATE ${LANEWISE_WARNINGS} -O0)
endfunction()

# lanewise_test(NAME SOURCES file... USES target...) makes one test program of a folder's files.
function(lanewise_test name)
  lanewise_test_program(${ARGV})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_library(lanewise_test_support STATIC support/embedded.cc)
target_include_directories(lanewise_test_support PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lanewise_test_support PUBLIC lanewise_client lanewise_server)
add_dependencies(lanewise_test_support lanewise-engine)

add_executable(lanewise-example ${PROJECT_SOURCE_DIR}/examples/client/main.cc)
target_link_libraries(lanewise-example PRIVATE lanewise_client)

lanewise_test(service_test
  SOURCES service/cache_test.cc service/client_test.cc service/figures_test.cc service/json_test.cc
          service/queue_test.cc service/scheduling_test.cc service/storage_test.cc
          service/tracking_test.cc
  USES lanewise_test_support lanewise_storage ${SQLITECPP_ARCHIVE} third_party_sqlite)
target_precompile_headers(service_test PRIVATE <gmock/gmock.h> <lanewise/v1/service.pb.h>)

# The tests of workers mostly wait for leases to run out, so they run beside the others.
set(pytest /usr/bin/python3 -B -m pytest -q)
add_test(NAME end_to_end COMMAND ${pytest} --ignore tests/e2e/test_workers.py
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME workers COMMAND ${pytest} tests/e2e/test_workers.py
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(end_to_end workers
  PROPERTIES ENVIRONMENT LANEWISE=$<TARGET_FILE:lanewise> COST 100)

lanewise_test(analysis_test
  SOURCES analysis/cases_test.cc analysis/findings_test.cc analysis/fixture.cc
          analysis/instructions_test.cc analysis/uniformity_test.cc
  USES lanewise_test_support lanewise_report)
target_precompile_headers(analysis_test PRIVATE <gmock/gmock.h> <lanewise/v1/service.pb.h>)

lanewise_test(oracle_test
  SOURCES analysis/unseen_values_test.cc oracle/oracle_test.cc oracle/random_program.cc
          oracle/wave.cc
  USES lanewise_codegen)
set_source_files_properties(oracle/wave.cc PROPERTIES COMPILE_OPTIONS -O1)

lanewise_test_program(conformance
  SOURCES conformance/llvm_format.cc conformance/main.cc
  USES lanewise_codegen LLVMFileCheck)
lanewise_test_program(analysis-cost SOURCES bench/analysis_cost.cc USES lanewise_codegen)

lanewise_test(http_test SOURCES service/http_test.cc USES lanewise_http)

add_test(NAME dashboard COMMAND ${NODE} --test server/dashboard/generated/tests/journeys.test.js
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(dashboard PROPERTIES ENVIRONMENT LANEWISE=$<TARGET_FILE:lanewise> COST 90)

# It finds faults only in a build with LANEWISE_SANITIZE.
lanewise_test_program(fuzz SOURCES fuzz/main.cc fuzz/parsers.cc fuzz/requests.cc
  USES lanewise_codegen lanewise_http lanewise_test_support)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
