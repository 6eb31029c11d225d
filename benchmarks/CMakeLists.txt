nodesmith_require(benchmark libbenchmark-dev CONFIG)

file(GLOB sources CONFIGURE_DEPENDS solver/*.cpp)
add_executable(solver_benchmark ${sources})
target_link_libraries(solver_benchmark PRIVATE nodesmith::disruption nodesmith_test_support benchmark::benchmark_main)
target_include_directories(solver_benchmark PRIVATE $<TARGET_PROPERTY:nodesmith_solver,INCLUDE_DIRECTORIES>)
