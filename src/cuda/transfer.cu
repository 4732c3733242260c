/* The kernels that move a matrix's values, for the GPU. */
#include "crs/kernels/transfer.c"
