/* The kernels that open, judge and close a solve, for the GPU. */
#include "solve/kernels/judge.c"
