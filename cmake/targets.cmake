# Fused multiply-add rounds differently, and a plan must not depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage> -ffp-contract=off)
# A switch with no default is how a new kind or enum value is made to break the build until it is handled.
add_compile_options(-Werror=switch)
# The hot loops are vectorised by hand, so -O3 would add little but build time.
add_compile_options($<$<CONFIG:Release>:-O2>)

# Parsing the standard headers takes a quarter of the build, so it is done once. Programs share the result with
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
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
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
  set_target_properties(${folder}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()
