/* The host's elementary functions on MP vectors, for each scalar type and instruction set. */
#ifndef MPS_MPVECTOR_KERNELS_FUNCTIONS_H
#define MPS_MPVECTOR_KERNELS_FUNCTIONS_H

#include "exec/isa.h"
#include <mpsparse/detail/mp_simd.h>

typedef struct mps_function_kernels {
    void (*call)(const mps_math_call *call);
} mps_function_kernels;

#endif
