# The benchmarks, each beside its peers and its floor. They use the public interface only.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)

add_library(bench_support STATIC
  bandwidth.c
  rates.c
  reference.c
  timing.c
  workloads/elements.c
  workloads/networks.c
  workloads/rescaled.c
  workloads/workload.c
)
target_include_directories(bench_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_support PUBLIC mpsparse OpenMP::OpenMP_C)
if(MPS_CUDA)
  target_sources(bench_support PRIVATE cuda/bandwidth.cu)
  target_compile_definitions(bench_support PUBLIC BENCH_HAVE_CUDA)
endif()

add_library(bench_product_parts STATIC
  product/case.c
  product/measure.c
  product/problem.c
  product/suites.c
  product/table.c
)
target_link_libraries(bench_product_parts PUBLIC bench_support)

add_library(bench_product_peers STATIC product/scalar_loop.c)
target_link_libraries(bench_product_peers PUBLIC bench_product_parts)
if(TARGET CUDA::cusparse)
  target_sources(bench_product_peers PRIVATE cuda/cusparse.cu cuda/stokhos_mapping.cu)
  target_compile_definitions(bench_product_peers INTERFACE BENCH_HAVE_CUSPARSE)
  target_link_libraries(bench_product_peers PRIVATE CUDA::cusparse)
endif()

add_executable(demo demo.c product/member_loop.c solve/system.c)
target_link_libraries(demo PRIVATE bench_product_parts)
if(MPS_BUILD_TESTS)
  add_test(NAME demo/generated COMMAND demo)
  add_test(NAME demo/malformed_file COMMAND demo ${CMAKE_CURRENT_LIST_FILE})
  set_tests_properties(demo/malformed_file PROPERTIES WILL_FAIL ON)
endif()

option(MPS_BENCH_STOKHOS "Also build product_stokhos, which has Stokhos as a peer" OFF)
if(MPS_BENCH_STOKHOS)
  include(Stokhos.cmake)
endif()

add_custom_target(benchmarks)
file(GENERATE OUTPUT programs.txt CONTENT "$<JOIN:$<TARGET_PROPERTY:benchmarks,PROGRAMS>,\n>\n")

# mps_add_benchmark(name [KERNELS] [SOURCES more...] [LIBRARIES more...]) builds <name>.c as the
# target bench_<name> and the program bench/bin/<name>. One with KERNELS defines user kernels, so
# nvcc compiles <name>.c where there is a CUDA back end.
function(mps_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg KERNELS "" "SOURCES;LIBRARIES")
  set(target bench_${name})
  if(arg_KERNELS AND MPS_CUDA)
    mps_add_cuda_executable(${target} ${name}.c)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_C_FLAGS}>)
  else()
    add_executable(${target} ${name}.c)
  endif()
  target_sources(${target} PRIVATE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE bench_support ${arg_LIBRARIES})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(benchmarks ${target})
  set_property(TARGET benchmarks APPEND PROPERTY PROGRAMS ${name}) # for scripts/bench
endfunction()

mps_add_benchmark(floor)
mps_add_benchmark(io)
mps_add_benchmark(product LIBRARIES bench_product_peers)
mps_add_benchmark(exec_copy)
mps_add_benchmark(exec KERNELS SOURCES exec_openmp.c $<$<BOOL:${MPS_CUDA}>:cuda/exec_cub.cu>)
mps_add_benchmark(mp_vector KERNELS)
mps_add_benchmark(blas)
mps_add_benchmark(operations)
mps_add_benchmark(solve SOURCES solve/system.c)
if(MPS_SUITESPARSE)
  mps_add_benchmark(lu LIBRARIES mps_klu)
endif()
mps_add_benchmark(amg)
if(MPS_MPI)
  mps_add_benchmark(distributed SOURCES distributed/box.c LIBRARIES mpsparse_mpi)
endif()
