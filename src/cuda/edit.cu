/* The kernels that change a matrix in place, for the GPU. */
#include "crs/kernels/edit.c"
