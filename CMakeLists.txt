cmake_minimum_required(VERSION 3.22)
project(farm VERSION 0.1.0 DESCRIPTION "Monte Carlo experiments on GPU-cluster scheduling" LANGUAGES C CXX)

option(FARM_TESTS "Build the tests and benchmarks" ON)
option(FARM_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
option(FARM_PYTHON "Build the Python module, if pybind11 and Python's headers are there" ON)
set(FARM_PACKAGE_FOLDER lib/python3/dist-packages CACHE STRING "Where the Python package goes, under the prefix")
option(FARM_UNITY "Compile each folder as one unit: quicker from scratch, slower after one edit" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")  # As fast to run, and quicker to build.
option(FARM_REPORT "Bundle the page of farm report, if Node.js is there" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The layers can also go into a shared library. Calls within them stay direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

# Fused multiply-add would make results differ between CPUs.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
# GCC raises these falsely: inside std::string, inside std::optional, and for a braced list in a branch of ?:.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-dangling-pointer>")
if(FARM_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

# A conda that is merely on the PATH would otherwise mix its libraries with the system's. Use CMAKE_PREFIX_PATH instead.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
include(cmake/layers.cmake)

add_subdirectory(engine)
add_subdirectory(policies)
add_subdirectory(analysis)
add_subdirectory(experiments)
include(cmake/install.cmake)

if(FARM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
