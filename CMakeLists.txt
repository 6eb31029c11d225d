cmake_minimum_required(VERSION 3.22)
project(nodesmith VERSION 0.1.0 LANGUAGES CXX)

option(NODESMITH_TESTS "Build the engine's tests" ON)
option(NODESMITH_BENCHMARKS "Build the benchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(engine/model)
add_subdirectory(engine/report)
add_subdirectory(engine/verifier)
add_subdirectory(engine/manifests)

if(NODESMITH_TESTS)
  enable_testing()
  add_subdirectory(tests/engine)
endif()
