if(FARM_SANITIZED)
  target_sources(experiments_runner_test PRIVATE shallow_dlopen.cpp)
  return()
endif()

# The runner's tests under ThreadSanitizer. Only the folders whose objects threads share are compiled again; their
# definitions take the place of the libraries' own, and the rest is linked as it is.
set(folders engine/kernel engine/run engine/workload experiments/runner/capacity experiments/runner/execute
            experiments/runner/store experiments/runner/sweep experiments/spec/document experiments/spec/keys/common
            experiments/spec/load tests/experiments/runner)
list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${folders})
list(FILTER sources EXCLUDE REGEX "/execute/workers\\.cpp$")

add_executable(race_test EXCLUDE_FROM_ALL plain_workers.cpp)
farm_sources(race_test ${sources})
target_link_libraries(race_test PRIVATE farm_experiments test_support GTest::gtest_main)
target_include_directories(race_test PRIVATE $<TARGET_PROPERTY:farm_experiments,INCLUDE_DIRECTORIES>)
target_compile_options(race_test PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(race_test PRIVATE -fsanitize=thread)
set_target_properties(race_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
