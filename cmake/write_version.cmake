# Run at every build. The output is touched only when its text changes, so an unchanged tree rebuilds nothing.
if(EXISTS ${source}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY ${source} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit)
  set(commit unknown)
endif()

# A plug-in fits a farm with the same code in these headers. Comments and layout are left out of the hash.
include(${source}/cmake/plugin_headers.cmake)
farm_plugin_headers(${source} headers)
foreach(header IN LISTS headers)
  file(READ ${source}/${header} code)
  string(REGEX REPLACE "//[^\n]*|[ \n]" "" code "${code}")
  string(SHA1 interface "${interface}${code}")
endforeach()
string(SUBSTRING ${interface} 0 12 interface)
set(interface ${version}+${interface})

cmake_path(GET output PARENT_PATH folder)
configure_file(${source}/cmake/farmConfig.cmake.in ${folder}/farmConfig.cmake @ONLY)
configure_file(${source}/experiments/version/version.cpp.in ${output} @ONLY)
