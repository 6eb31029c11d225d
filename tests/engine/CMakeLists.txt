nodesmith_require(GTest "libgtest-dev libgmock-dev" CONFIG)

# GoogleMock's templates are slow to optimise, and the time of a test is spent in the engine.
add_compile_options($<$<CONFIG:Release>:-O1>)
add_library(test_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(test_headers PRIVATE GTest::gmock)
target_precompile_headers(test_headers PRIVATE ${standard_headers} <gmock/gmock.h> <gtest/gtest.h>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(nodesmith_test_support STATIC ${support_sources})
target_include_directories(nodesmith_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(nodesmith_test_support PUBLIC nodesmith::model)
set_source_files_properties(
  manifests/sources_test.cpp providers/catalog_file_test.cpp providers/ec2_catalog_test.cpp
  PROPERTIES COMPILE_DEFINITIONS NODESMITH_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")

nodesmith_test(model)
nodesmith_test(providers nodesmith::providers)
nodesmith_test(loader nodesmith::loader nodesmith::solver nodesmith::verifier)
nodesmith_test(manifests nodesmith::manifests)
nodesmith_test(kube nodesmith::kube)
if(TARGET nodesmith::net AND TARGET PkgConfig::HTTPLIB)
  nodesmith_test(net nodesmith::net PkgConfig::HTTPLIB)
endif()
nodesmith_test(report nodesmith::report)
nodesmith_test(verifier nodesmith::verifier)
nodesmith_test(solver nodesmith::solver nodesmith::verifier)
nodesmith_test(property nodesmith::solver nodesmith::verifier)
nodesmith_test(disruption nodesmith::disruption nodesmith::verifier)
nodesmith_test(controller nodesmith::simulation nodesmith::loader)
if(TARGET nodesmith::aws)
  nodesmith_test(aws nodesmith::aws nodesmith::simulation)
endif()
