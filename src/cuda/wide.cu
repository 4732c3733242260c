/* The Krylov methods under the wide schedule, for the GPU. */
#include "solve/krylov/kernels/wide.c"
