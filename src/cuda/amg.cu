/* The kernels of multigrid, for the GPU. */
#include "solve/amg/kernels/cycle.c"
#include "solve/amg/kernels/setup.c"
#include "solve/amg/kernels/spectrum.c"
