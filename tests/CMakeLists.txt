find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB workload_sources CONFIGURE_DEPENDS workload/*.cpp)
add_executable(workload ${workload_sources})
target_link_libraries(workload PRIVATE Threads::Threads)
target_link_options(workload PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC record render)
target_compile_definitions(test_support PUBLIC RUNMETER_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                               RUNMETER_SOURCE="${PROJECT_SOURCE_DIR}")

function(runmeter_suite folder label)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support GTest::gmock_main nlohmann_json::nlohmann_json ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -O0)
  gtest_discover_tests(${folder}_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label})
endfunction()

runmeter_suite(unit unit rapidcheck)
runmeter_suite(end_to_end end-to-end)
add_dependencies(end_to_end_tests runmeter workload)
