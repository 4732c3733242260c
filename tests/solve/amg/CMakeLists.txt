# Tests of src/solve/amg.
mps_add_test(convergence SOURCES models.c)
mps_add_test(life SOURCES models.c)
