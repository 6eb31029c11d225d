nodesmith_require(GTest "libgtest-dev libgmock-dev" CONFIG)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(nodesmith_test_support STATIC ${support_sources})
target_include_directories(nodesmith_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(nodesmith_test_support PUBLIC nodesmith::model)
target_compile_definitions(nodesmith_test_support PUBLIC NODESMITH_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")

nodesmith_test(model)
nodesmith_test(report nodesmith::report)
nodesmith_test(verifier nodesmith::verifier)
if(TARGET nodesmith::solver)
  nodesmith_test(property nodesmith::solver nodesmith::verifier)
endif()
