/* The joins of the product's partial sums, for the GPU. */
#include "crs/kernels/product_join.c"
