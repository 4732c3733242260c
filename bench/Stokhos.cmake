# The product benchmark once more, with Stokhos as a peer. It is a program of its own because it
# needs Trilinos's libraries, and is built for this machine's processor alone to be fair to Stokhos.

enable_language(CXX)
find_package(MPI REQUIRED COMPONENTS CXX) # Teuchos's headers include mpi.h
find_path(TRILINOS_INCLUDE_DIR Stokhos_Sacado_Kokkos_MP_Vector.hpp PATH_SUFFIXES trilinos REQUIRED)

add_executable(bench_product_stokhos product.c product/stokhos.cpp)
set_target_properties(bench_product_stokhos PROPERTIES OUTPUT_NAME product_stokhos CXX_STANDARD 17)
set_source_files_properties(product/stokhos.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
target_compile_definitions(bench_product_stokhos PRIVATE BENCH_HAVE_STOKHOS)
target_include_directories(bench_product_stokhos SYSTEM PRIVATE ${TRILINOS_INCLUDE_DIR})
target_link_libraries(bench_product_stokhos PRIVATE bench_product_peers MPI::MPI_CXX)
foreach(library kokkoscore teuchoscore)
  find_library(TRILINOS_${library} NAMES trilinos_${library} ${library} REQUIRED)
  target_link_libraries(bench_product_stokhos PRIVATE ${TRILINOS_${library}})
endforeach()
