# Tests of src/solve.
mps_add_test(krylov_cases SOURCES problems.c)
mps_add_test(krylov_random SOURCES problems.c)
