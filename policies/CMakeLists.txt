pkg_check_modules(clp REQUIRED IMPORTED_TARGET clp coinutils)

farm_layer(policies)
target_compile_options(farm_policies PRIVATE "${FARM_HOT_PATH_OPTIONS}")
target_link_libraries(farm_policies PUBLIC farm_engine PRIVATE fmt::fmt PkgConfig::clp)
