# The CUDA backend: a module that is built where nvcc exists, and loaded only by --device cuda.
option(CINCH_CUDA "Build the CUDA backend if nvcc is installed" ON)
add_custom_target(backends)

if(CINCH_CUDA)
  include(CheckLanguage)
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
  check_language(CUDA)
endif()
if(NOT CINCH_CUDA OR NOT CMAKE_CUDA_COMPILER)
  return()
endif()

# Later cards compile the PTX of the last.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
enable_language(CUDA)

add_library(cinch_cuda MODULE src/backend/cuda/driver.cu)
add_dependencies(backends cinch_cuda)
target_include_directories(cinch_cuda PRIVATE include src)
# With CUDA's runtime inside it, the module needs only the GPU's driver.
set_target_properties(cinch_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static
                                            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_options(
  cinch_cuda
  PRIVATE # The charges for rounding assume IEEE 754 arithmetic, fused only where the source says so.
          --fmad=false --ftz=false --prec-div=true --prec-sqrt=true
          # Kernels use std::span, std::array and std::variant.
          --expt-relaxed-constexpr --Werror=cross-execution-space-call
          -Xptxas=--warn-on-spills)
