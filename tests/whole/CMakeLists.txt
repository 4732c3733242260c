# Tests of promises that the library makes as a whole, through every solver.
add_library(test_setups STATIC setups.c ../solve/problems.c)
target_link_libraries(test_setups PUBLIC test_support)
if(MPS_SUITESPARSE)
  find_library(SUITESPARSE_CONFIG_LIBRARY suitesparseconfig REQUIRED)
  target_link_libraries(test_setups PUBLIC mps_klu ${SUITESPARSE_CONFIG_LIBRARY})
  target_compile_definitions(test_setups PUBLIC HAVE_KLU)
endif()

mps_add_test(out_of_memory LIBRARIES test_setups)
mps_add_test(endurance LIBRARIES test_setups Threads::Threads)
mps_add_test(limits)
mps_add_test(refusals)
