/* LU's work on members one at a time, for the GPU. */
#include "solve/direct/kernels/members.c"
