/* The moves and measures of rows, for the GPU. */
#include "crs/kernels/rows.c"
