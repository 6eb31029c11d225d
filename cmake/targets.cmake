# Fused multiply-add rounds differently, and a plan must not depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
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

# nodesmith_library(NAME [PUBLIC target...] [PRIVATE target...] [EXCEPT folder...]): every source below
# this folder.
function(nodesmith_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  foreach(folder IN LISTS ARG_EXCEPT)
    file(GLOB_RECURSE others ${folder}/*.cpp)
    list(REMOVE_ITEM sources ${others})
  endforeach()
  add_library(nodesmith_${name} STATIC ${sources})
  add_library(nodesmith::${name} ALIAS nodesmith_${name})
  target_include_directories(nodesmith_${name} PUBLIC ${PROJECT_SOURCE_DIR}/engine)
  target_link_libraries(nodesmith_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  target_precompile_headers(nodesmith_${name} REUSE_FROM standard_headers)
endfunction()

# nodesmith_test(FOLDER target...): one GoogleTest program from the sources in FOLDER.
function(nodesmith_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE nodesmith_test_support GTest::gmock_main ${ARGN})
  target_precompile_headers(${folder}_test REUSE_FROM test_headers)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()
