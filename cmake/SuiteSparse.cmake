# SuiteSparse's KLU, which brings AMD and BTF with it, as the target mps_klu. KLU and BTF are under
# the LGPL, so only the shared library will do. Versions before 7 have no CMake package to find.

find_path(KLU_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse)
find_library(KLU_LIBRARY ${CMAKE_SHARED_LIBRARY_PREFIX}klu${CMAKE_SHARED_LIBRARY_SUFFIX})
if(NOT KLU_INCLUDE_DIR OR NOT KLU_LIBRARY)
  message(FATAL_ERROR
    "Sparse LU needs SuiteSparse's KLU. Install libsuitesparse-dev (Debian, Ubuntu), "
    "suitesparse-devel (Fedora) or suitesparse (conda-forge), or build without LU by passing "
    "-DMPS_SUITESPARSE=OFF.")
endif()

add_library(mps_klu SHARED IMPORTED)
set_target_properties(mps_klu PROPERTIES
  IMPORTED_LOCATION ${KLU_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${KLU_INCLUDE_DIR})
