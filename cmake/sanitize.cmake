# The settings of build-sanitize/, for `cmake -C`. It is not optimised, since that would double the time to build it.
set(CMAKE_BUILD_TYPE None CACHE STRING "")
set(CMAKE_C_COMPILER clang CACHE STRING "")
set(CMAKE_CXX_COMPILER clang++ CACHE STRING "")
set(CMAKE_CXX_FLAGS "-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS -fuse-ld=lld CACHE STRING "")
set(FARM_PYTHON OFF CACHE BOOL "")
set(FARM_REPORT OFF CACHE BOOL "")
set(FARM_SANITIZED ON CACHE BOOL "")
