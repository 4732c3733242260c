# Finds MPI, and starts the project's programs on it.

find_package(MPI QUIET COMPONENTS C)
option(MPS_MPI "Build libmpsparse_mpi" ${MPI_C_FOUND})
if(MPS_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

# mps_add_mpi_run(name ranks backend target [argument ...]) adds a test on ranks of this machine.
function(mps_add_mpi_run name ranks backend target)
  add_test(NAME ${name}/${ranks}/${backend}
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/mpirun ${ranks} $<TARGET_FILE:${target}> ${backend} ${ARGN})
  set_tests_properties(${name}/${ranks}/${backend} PROPERTIES
    SKIP_RETURN_CODE 77 LABELS "${backend};mpi" TIMEOUT 120 PROCESSORS ${ranks}
    ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE};OMPI_MCA_mpi_yield_when_idle=1")
endfunction()
