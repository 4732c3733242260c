# Tests of src/mpvector.
mps_add_test(scalar KERNELS)
mps_add_test(functions KERNELS SOURCES operations.c)
mps_add_test(blas LIBRARIES PkgConfig::OPENBLAS)
mps_add_test(blas_edges)
