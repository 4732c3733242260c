# Finds MPI, and starts the project's programs on it.

# A wheel that links to one machine's MPI is of no use on another, so it has MPI only on request.
if(NOT SKBUILD)
  find_package(MPI QUIET COMPONENTS C)
endif()
option(MPS_MPI "Build libmpsparse_mpi" ${MPI_C_FOUND})
if(MPS_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

# Tests run side by side, so their ranks must not spin while they wait. Open MPI itself leaks, and
# the harness counts the library's blocks.
set(MPS_MPI_TEST_ENVIRONMENT
    MPIEXEC=${MPIEXEC_EXECUTABLE} OMPI_MCA_mpi_yield_when_idle=1 LSAN_OPTIONS=detect_leaks=0)

# mps_add_mpi_run(name ranks backend target [argument ...]) adds a test on ranks of this machine.
function(mps_add_mpi_run name ranks backend target)
  add_test(NAME ${name}/${ranks}/${backend}
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/mpirun ${ranks} $<TARGET_FILE:${target}> ${backend} ${ARGN})
  set_tests_properties(${name}/${ranks}/${backend} PROPERTIES
    SKIP_RETURN_CODE 77 LABELS "${backend};mpi" TIMEOUT 120 PROCESSORS ${ranks}
    ENVIRONMENT "${MPS_MPI_TEST_ENVIRONMENT}")
endfunction()
