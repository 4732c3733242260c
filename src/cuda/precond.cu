/* The kernels of Jacobi, block Jacobi and Chebyshev, for the GPU. */
#include "solve/precond/kernels/precond.c"
