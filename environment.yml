# Everything that farm needs, for machines where apt cannot be used. scripts/setup creates it in build-env/.
name: farm
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Building
  - cmake
  - cxx-compiler
  - ninja
  - pkg-config
  - coin-or-clp
  - fmt
  - hdf5
  - icu
  - libarchive
  # Clp links a BLAS. The default, OpenBLAS, reserves memory for every core at start-up, which fails under `ulimit -v`.
  - libblas=*=*netlib
  - libboost-devel
  - libcurl
  - nlohmann_json
  - nodejs
  - openssl
  - pybind11
  - python
  - tbb-devel
  - tsl_robin_map
  - xxhash
  - yaml-cpp
  - zlib
  # Plotting and testing
  - benchmark
  - gmock
  - gtest
  - gymnasium
  - h5py
  - jsonschema
  - matplotlib-base
  - pandas
  - pip
  - pytest
  - pyyaml
  - scipy
  - setuptools
  - simpy
