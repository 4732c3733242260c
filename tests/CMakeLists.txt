# One CUnit program a file, run once for each back end. tests/ mirrors src/.

find_package(PkgConfig REQUIRED)
pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_library(test_support STATIC
  support/data.c
  support/ensembles.c
  support/harness.c
  support/matrices.c
  support/patterns.c
  support/strided.c
  support/layouts.c
)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC mpsparse PkgConfig::CUNIT)

# mps_add_test(name [KERNELS] [SOURCES more...] [LIBRARIES more...]) builds test_<name>.c. A test
# with KERNELS defines user kernels: cc builds it for the host, and nvcc again for the GPU.
function(mps_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg KERNELS "" "SOURCES;LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME layer)
  set(host_program test_${layer}_${name})
  set(cuda_program ${host_program})
  add_executable(${host_program} test_${name}.c ${arg_SOURCES})
  if(arg_KERNELS AND MPS_CUDA)
    set(cuda_program ${host_program}_nvcc)
    mps_add_cuda_executable(${cuda_program} test_${name}.c)
    target_sources(${cuda_program} PRIVATE ${arg_SOURCES})
    target_link_libraries(${cuda_program} PRIVATE test_support ${arg_LIBRARIES})
  endif()
  target_link_libraries(${host_program} PRIVATE test_support ${arg_LIBRARIES})
  foreach(backend host cuda)
    add_test(NAME ${layer}/${name}/${backend} COMMAND ${${backend}_program} ${backend})
    set_tests_properties(${layer}/${name}/${backend} PROPERTIES
      SKIP_RETURN_CODE 77 LABELS ${backend} ENVIRONMENT OPENBLAS_NUM_THREADS=1)
  endforeach()
endfunction()

if(MPS_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
add_subdirectory(exec)
add_subdirectory(mpvector)
add_subdirectory(crs)
add_subdirectory(io)
add_subdirectory(solve)
add_subdirectory(solve/amg)
add_subdirectory(docs)
if(MPS_MPI)
  add_subdirectory(mpi)
endif()
add_subdirectory(whole)
