# Each program runs on 1 to 4 ranks on the host, and on two that share a GPU.

add_library(test_mpi_support OBJECT ranks.c)
target_link_libraries(test_mpi_support PUBLIC test_support mpsparse_mpi)
target_compile_options(test_mpi_support PUBLIC -Wno-missing-field-initializers)

foreach(name errors members product solve)
  add_executable(test_mpi_${name} test_${name}.c)
  target_link_libraries(test_mpi_${name} PRIVATE test_mpi_support)
  foreach(ranks 1 2 3 4)
    mps_add_mpi_run(mpi/${name} ${ranks} host test_mpi_${name})
  endforeach()
  mps_add_mpi_run(mpi/${name} 2 cuda test_mpi_${name})
endforeach()
