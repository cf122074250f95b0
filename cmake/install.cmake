# What a wheel, `cmake --install` and the .deb hold.
if(SKBUILD)
  install(TARGETS farm DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS farm_native DESTINATION farm)
  return()
endif()

include(CMakePackageConfigHelpers)
include(cmake/plugin_headers.cmake)

set(described ${PROJECT_BINARY_DIR}/described)
file(MAKE_DIRECTORY ${described})
# Made while installing, so that the program is the only target that has to be built. Each is removed first, as an
# earlier install may have been root's.
set(subjects man bash schema)
set(files farm.1 farm farm.schema.json)
foreach(subject file IN ZIP_LISTS subjects files)
  install(CODE "file(REMOVE [[${described}/${file}]])
    execute_process(COMMAND [[$<TARGET_FILE:farm>]] describe ${subject} OUTPUT_FILE [[${described}/${file}]]
      COMMAND_ERROR_IS_FATAL ANY)")
endforeach()
add_custom_target(farm_described DEPENDS farm)  # The name by which scripts build what installing needs.
write_basic_package_version_file(${described}/farmConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS farm DESTINATION bin)
install(DIRECTORY analysis/python/farm DESTINATION ${FARM_PACKAGE_FOLDER} PATTERN __pycache__ EXCLUDE)
if(TARGET farm_native)
  install(TARGETS farm_native DESTINATION ${FARM_PACKAGE_FOLDER}/farm)
endif()
install(DIRECTORY configs examples DESTINATION share/farm PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/farm)
farm_plugin_headers(${PROJECT_SOURCE_DIR} headers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/farm/${folder})
endforeach()
install(FILES ${described}/farm.schema.json DESTINATION share/farm)
install(FILES ${described}/farm.1 DESTINATION share/man/man1)
install(FILES ${described}/farm DESTINATION share/bash-completion/completions)
install(FILES ${PROJECT_BINARY_DIR}/experiments/farmConfig.cmake ${described}/farmConfigVersion.cmake
  DESTINATION lib/cmake/farm)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The farm maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-h5py, python3-matplotlib, python3-pandas")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++")
include(CPack)
