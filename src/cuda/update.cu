/* The BLAS kernels that write a vector, for the GPU. */
#include "mpvector/kernels/update.c"
