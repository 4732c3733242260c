# Tests of src/mpvector.
mps_add_test(scalar KERNELS)
mps_add_test(functions KERNELS SOURCES operations.c)
