find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(CURL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(TBB REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

farm_layer(experiments python)
target_link_libraries(farm_experiments
  PUBLIC farm_policies farm_analysis fmt::fmt
  PRIVATE Boost::program_options CURL::libcurl LibArchive::LibArchive nlohmann_json::nlohmann_json OpenSSL::Crypto
          PkgConfig::xxhash PkgConfig::yaml TBB::tbb ZLIB::ZLIB ICU::uc tsl::robin_map ${CMAKE_DL_LIBS})

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(farm_version BYPRODUCTS ${version_source} VERBATIM
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dversion=${PROJECT_VERSION} -Doutput=${version_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake)
target_sources(farm_experiments PRIVATE ${version_source})

add_subdirectory(python)

add_executable(farm cli/main.cpp)
target_compile_definitions(farm PRIVATE FARM_BUILT_PYTHON="${farm_python}" FARM_PACKAGE_FOLDER="${FARM_PACKAGE_FOLDER}")
target_link_libraries(farm PRIVATE farm_experiments)
if(TARGET farm_native)
  add_dependencies(farm farm_native)  # The program loads plug-ins in Python through it.
endif()
set_target_properties(farm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  ENABLE_EXPORTS ON  # Plug-ins call the engine in the program itself.
  INSTALL_RPATH_USE_LINK_PATH ON
  # Otherwise CMake pads the search path with an empty entry, and libraries are looked for in the working directory.
  BUILD_WITH_INSTALL_RPATH ON)
