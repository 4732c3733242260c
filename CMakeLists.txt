cmake_minimum_required(VERSION 3.22)

file(STRINGS include/mpsparse/types.h version_line REGEX "define MPS_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(mpsparse VERSION ${version} LANGUAGES C)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(nvcc_found ON)
endif()

option(MPS_CUDA "Build the CUDA back end" ${nvcc_found})
option(MPS_SUITESPARSE "Build sparse LU, which needs SuiteSparse" ON)
option(MPS_BUILD_TESTS "Build the tests, which need CUnit and OpenBLAS" OFF)
option(MPS_BUILD_EXAMPLES "Build the examples" ${MPS_BUILD_TESTS})
option(MPS_BUILD_BENCHMARKS "Build the benchmarks and the demo" OFF)
option(MPS_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(cmake/Compilers.cmake)
include(cmake/Install.cmake)
include(cmake/Kernels.cmake)
if(MPS_SUITESPARSE)
  include(cmake/SuiteSparse.cmake)
endif()
include(cmake/Mpi.cmake)
add_subdirectory(src)

if(MPS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MPS_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(MPS_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

# A wheel cannot hold symbolic links, so it gets the library itself under its plain name.
if(SKBUILD)
  install(PROGRAMS $<TARGET_FILE:mpsparse> DESTINATION mpsparse RENAME libmpsparse.so
          COMPONENT python)
endif()
