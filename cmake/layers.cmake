# Adds sources to a target. With FARM_UNITY, those of one folder are compiled together.
function(farm_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FARM_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Lets a target, and those that link it, include "<folder>/...". Each folder gets an include root of its own, so an
# include from a layer that is not linked fails to build.
function(farm_expose_folder target folder)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# Makes the library farm_<name> from every source under a folder of that name, apart from a main.cpp and the further
# folders named, which are layers of their own.
function(farm_layer folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\.cpp$")
  foreach(inner IN LISTS ARGN)
    list(FILTER sources EXCLUDE REGEX "/${inner}/[^/]+$")
  endforeach()
  add_library(farm_${name} STATIC)
  farm_sources(farm_${name} ${sources})
  farm_expose_folder(farm_${name} ${folder})
endfunction()
