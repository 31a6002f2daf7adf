name: cinch
channels:
  - conda-forge
dependencies:
  # Toolchain
  - cxx-compiler >=1.9
  - cmake >=3.25
  - ninja >=1.11
  - patchelf >=0.19  # For the wheel and the bundle.
  # Libraries
  - libonnx >=1.17
  - libprotobuf >=4.25
  - zlib >=1.2  # The CMake packages of Protobuf and HiGHS look for it.
  - zlib-ng >=2.2
  - libhwy >=1.2
  - tbb-devel >=2021.10
  - highs >=1.9
  - cli11 >=2.6
  - fmt >=11
  - nlohmann_json >=3.11
  # Tests, their oracles and benchmarks. A source install with pip needs only what is above.
  - gtest >=1.15
  - openblas >=0.3.28
  - gmp >=6.2
  - mpfr >=4.2
  - python >=3.11
  - numpy >=1.26
  - nanobind >=2.12
  - distributed >=2024.1
  - onnx >=1.17
  - onnxruntime >=1.20
  - pytest >=8
  - scikit-learn >=1.5
  # Formatters and linters
  # clang-tidy needs the built-in headers of a Clang of its own major version.
  - clang-22
  - clang-format 22.*
  - clang-tools 22.*
  - ruff >=0.8
  - mypy >=1.13
  - scikit-build-core >=1.1  # For the types of the build backend.
