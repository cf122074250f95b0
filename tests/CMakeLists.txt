find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC)
farm_sources(test_support ${support})
farm_expose_folder(test_support tests)
target_link_libraries(test_support PUBLIC farm_policies fmt::fmt GTest::gmock)
target_compile_options(test_support PRIVATE -O1)

add_subdirectory(fuzz)

# One program for each folder of *_test.cpp files: tests/engine/model gives engine_model_test.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(test IN LISTS tests)
  cmake_path(GET test PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${folder}_test program)
  if(NOT TARGET ${program})
    string(REGEX MATCH "^[^/]+" layer ${folder})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE farm_${layer} test_support GTest::gtest_main)
    target_compile_options(${program} PRIVATE -O0)  # Optimising assertions takes longer than running them.
    gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  endif()
  farm_sources(${program} ${CMAKE_CURRENT_SOURCE_DIR}/${test})
endforeach()

add_subdirectory(sanitizers)

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
if(benchmarks)
  add_executable(farm_bench)
  farm_sources(farm_bench ${benchmarks})
  target_link_libraries(farm_bench PRIVATE farm_experiments test_support benchmark::benchmark_main)
  target_compile_options(farm_bench PRIVATE -O1)
endif()
