/* The kernel text of step_kernel.h, for the GPU. */
#include "step_kernel.c"
