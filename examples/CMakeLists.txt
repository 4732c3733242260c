# Short programs that show the library in use. CTest runs them.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples/bin)

# mps_add_example(name [FOLDER folder/] [KERNELS]) builds <name>.c as example_<name>, and runs it
# with the argument `host` and again with `cuda`; the exit status 77 is a skip. One with KERNELS
# defines user kernels: cc builds it for the host, and nvcc again as example_<name>_nvcc.
function(mps_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg KERNELS FOLDER "")
  set(host_program example_${name})
  set(cuda_program ${host_program})
  add_executable(${host_program} ${arg_FOLDER}${name}.c)
  target_link_libraries(${host_program} PRIVATE mpsparse)
  if(arg_KERNELS AND MPS_CUDA)
    set(cuda_program ${host_program}_nvcc)
    mps_add_cuda_executable(${cuda_program} ${arg_FOLDER}${name}.c)
  endif()
  foreach(backend host cuda)
    add_test(NAME examples/${name}/${backend} COMMAND ${${backend}_program} ${backend})
    set_tests_properties(examples/${name}/${backend} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${backend})
  endforeach()
endfunction()

mps_add_example(multiply)
mps_add_example(parallel KERNELS)
mps_add_example(serial_switch KERNELS)
mps_add_example(teams KERNELS)
mps_add_example(assemble_diffusion KERNELS)
if(MPS_SUITESPARSE)
  mps_add_example(frequency_sweep)
  mps_add_example(line_outages)
endif()
mps_add_example(diffusion_study KERNELS)

if(MPS_MPI)
  add_executable(example_mpi_study mpi_study.c)
  target_link_libraries(example_mpi_study PRIVATE mpsparse_mpi)
  mps_add_mpi_run(examples/mpi_study 2 cuda example_mpi_study)
  add_test(NAME examples/mpi_study/any_ranks
           COMMAND ${PROJECT_SOURCE_DIR}/tests/mpi/same_on_any_ranks $<TARGET_FILE:example_mpi_study>)
  set_tests_properties(examples/mpi_study/any_ranks PROPERTIES
    LABELS "host;mpi" TIMEOUT 120 ENVIRONMENT "${MPS_MPI_TEST_ENVIRONMENT}")
endif()

# The CVODE example is written for SUNDIALS 6 with its KLU solver.
find_path(SUNDIALS_INCLUDE_DIR sunlinsol/sunlinsol_klu.h)
find_library(CVODE_LIBRARY libsundials_cvode.so.6)
find_library(SUNDIALS_KLU_LIBRARY sundials_sunlinsolklu)
if(MPS_SUITESPARSE AND SUNDIALS_INCLUDE_DIR AND CVODE_LIBRARY AND SUNDIALS_KLU_LIBRARY)
  mps_add_example(robertson FOLDER sundials/)
  target_sources(example_robertson PRIVATE sundials/ensemble_solver.c)
  target_include_directories(example_robertson SYSTEM PRIVATE ${SUNDIALS_INCLUDE_DIR})
  target_link_libraries(example_robertson PRIVATE ${CVODE_LIBRARY} ${SUNDIALS_KLU_LIBRARY} mps_klu)
else()
  add_test(NAME examples/robertson COMMAND ${CMAKE_COMMAND} -E echo "needs SUNDIALS 6 and KLU")
  set_tests_properties(examples/robertson PROPERTIES SKIP_REGULAR_EXPRESSION needs)
endif()
