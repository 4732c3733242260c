/* The BLAS kernels that reduce over rows, for the GPU. */
#include "mpvector/kernels/total.c"
