# Fused multiply-add rounds differently, and a plan must not depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage> -ffp-contract=off)
# A switch with no default is how a new kind or enum value is made to break the build until it is handled.
add_compile_options(-Werror=switch)
# The hot loops are vectorised by hand, so -O3 would add little but build time.
add_compile_options($<$<CONFIG:Release>:-O2>)

# Most of the time of a source file goes into templates that its neighbours instantiate too, so each target is one
# translation unit. Names in anonymous namespaces must therefore differ within a target.
option(CMAKE_UNITY_BUILD "Compile each target as one unit: a quicker clean build, and slower changes" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
elseif(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "/ccache$")
  # Without these it caches nothing that uses a precompiled header.
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

# The standard headers are parsed only once. Programs share the result with
# libraries only if they too are compiled as a library is.
add_compile_options(-fPIC)
set(standard_headers
    <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <deque> <functional> <map> <memory> <numeric>
    <optional> <ranges> <set> <span> <sstream> <string> <unordered_map> <unordered_set> <variant> <vector>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_precompile_headers(standard_headers PRIVATE ${standard_headers})

# Gives TARGET the sources below FOLDER, and lets it include the headers there. The include path has only a link
# to that folder, so the compiler finds no header of a layer that the target does not link.
function(nodesmith_sources target folder)
  cmake_parse_arguments(ARG "" "" "ON;USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  set(root ${CMAKE_CURRENT_BINARY_DIR}/include/${folder})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
  list(TRANSFORM ARG_ON REPLACE "^(.*/)?(.+)$" "nodesmith::\\2")
  target_link_libraries(${target} PUBLIC ${ARG_ON} PRIVATE ${ARG_USES})
  target_precompile_headers(${target} REUSE_FROM standard_headers)
endfunction()

# nodesmith_layer(FOLDER [ON layer...] [USES library...] [PRIVATE_SUBFOLDERS]): the library nodesmith::NAME, where
# NAME is the last part of FOLDER.
function(nodesmith_layer folder)
  cmake_parse_arguments(ARG PRIVATE_SUBFOLDERS "" "" ${ARGN})
  cmake_path(GET folder FILENAME name)
  add_library(nodesmith_${name} STATIC)
  add_library(nodesmith::${name} ALIAS nodesmith_${name})
  nodesmith_sources(nodesmith_${name} ${folder} ${ARG_UNPARSED_ARGUMENTS})
  if(ARG_PRIVATE_SUBFOLDERS)
    set(root ${CMAKE_CURRENT_BINARY_DIR}/public/${folder})
    file(MAKE_DIRECTORY ${root}/${folder})
    file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.hpp)
    foreach(header IN LISTS headers)
      file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${root}/${header} SYMBOLIC)
    endforeach()
    set_target_properties(nodesmith_${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${root})
  endif()
endfunction()

# nodesmith_test(FOLDER target...): one GoogleTest program from the sources in FOLDER.
function(nodesmith_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE nodesmith_test_support GTest::gmock_main ${ARGN})
  target_precompile_headers(${folder}_test REUSE_FROM test_headers)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()
