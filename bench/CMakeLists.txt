file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(benchmarks ${sources})
target_link_libraries(benchmarks PRIVATE test_support)
add_dependencies(benchmarks runmeter workload fake_nvml_new)
