# Uses an installed Lanewise, or with -DLANEWISE_GIT=URL fetches and builds its client library.
cmake_minimum_required(VERSION 3.25)
project(LanewiseExample CXX)

if(LANEWISE_GIT)
  set(LANEWISE_TAG main CACHE STRING "The commit, tag or branch to fetch")
  include(FetchContent)
  FetchContent_Declare(Lanewise GIT_REPOSITORY ${LANEWISE_GIT} GIT_TAG ${LANEWISE_TAG})
  FetchContent_MakeAvailable(Lanewise)
else()
  find_package(Lanewise REQUIRED)
endif()

add_executable(lanewise-example main.cc)
target_link_libraries(lanewise-example PRIVATE Lanewise::client)
