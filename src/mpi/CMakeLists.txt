# libmpsparse_mpi, which links to the core and never the other way.

add_library(mpsparse_mpi SHARED
  aggregate.c
  coarse.c
  common.c
  crs.c
  graph.c
  halo.c
  inverse.c
  link.c
  members.c
  product.c
  schwarz.c
  solver.c
  split.c
)
target_include_directories(mpsparse_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(mpsparse_mpi PRIVATE -Wmissing-prototypes)
target_link_libraries(mpsparse_mpi PUBLIC mpsparse MPI::MPI_C)
target_link_options(mpsparse_mpi PRIVATE)
set_target_properties(mpsparse_mpi PROPERTIES
  C_VISIBILITY_PRESET hidden
  INSTALL_RPATH_USE_LINK_PATH ON # for an MPI outside the system's folders
  BUILD_WITH_INSTALL_RPATH ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION}
  SOVERSION 0)
mps_install_library(mpsparse_mpi NEEDS "MPI COMPONENTS C")
