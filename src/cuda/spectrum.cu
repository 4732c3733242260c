/* The Lanczos steps behind a spectral bound, for the GPU. */
#include "solve/kernels/spectrum.c"
