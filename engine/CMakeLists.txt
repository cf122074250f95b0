farm_layer(engine/model)
farm_layer(engine/kernel)
farm_layer(engine engine/model engine/kernel)
target_link_libraries(farm_kernel PUBLIC farm_model)
target_link_libraries(farm_engine PUBLIC farm_kernel)

# The hot path is many small functions, which GCC inlines too timidly. It also packs neighbouring fields into vectors,
# whose loads then wait for the separate stores before them.
set(FARM_HOT_PATH_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize;--param=max-inline-insns-auto=60;--param=max-inline-insns-single=200>"
    CACHE INTERNAL "")
foreach(layer farm_model farm_kernel farm_engine)
  target_compile_options(${layer} PRIVATE "${FARM_HOT_PATH_OPTIONS}")
  target_link_libraries(${layer} PRIVATE fmt::fmt PkgConfig::xxhash)
endforeach()
