cmake_minimum_required(VERSION 3.22)
project(nodesmith VERSION 0.1.0 LANGUAGES CXX)

option(NODESMITH_TESTS "Build the engine's tests" ON)
option(NODESMITH_PYTHON "Build the Python package" OFF)
option(NODESMITH_BENCHMARKS "Build the benchmarks" OFF)
option(NODESMITH_FUZZ "Build the fuzzers, with clang; see fuzz/run" OFF)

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

if(NODESMITH_PYTHON)
  include(cmake/python.cmake)
endif()
include(cmake/dependencies.cmake)
# Before the precompiled headers, which must have the same options as their users.
if(NODESMITH_FUZZ)
  add_compile_options(-O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
include(cmake/targets.cmake)
include(cmake/programs.cmake)

if(NODESMITH_FUZZ)
  add_subdirectory(fuzz)
endif()

add_subdirectory(engine)

if(NODESMITH_PYTHON)
  add_subdirectory(bindings)
endif()

# The benchmarks use the tests' problem generators.
if(NODESMITH_TESTS OR NODESMITH_BENCHMARKS)
  enable_testing()
  add_subdirectory(tests/engine)
endif()

if(NODESMITH_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
