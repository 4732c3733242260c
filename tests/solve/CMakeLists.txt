# Tests of src/solve.
mps_add_test(krylov_cases SOURCES problems.c)
mps_add_test(krylov_random SOURCES problems.c)
mps_add_test(ilu0 SOURCES lu_trials.c)
if(MPS_SUITESPARSE)
  mps_add_test(lu_cases SOURCES lu_trials.c)
  mps_add_test(lu_collection SOURCES lu_trials.c LIBRARIES mps_klu)
  mps_add_test(lu_pivots SOURCES lu_trials.c)
endif()
