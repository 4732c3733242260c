/* A template: one whole family of MP vectors. Each part builds on those before it. */
#include <mpsparse/detail/mp_storage.h>

#include <mpsparse/detail/mp_chunk.h>

#ifdef __CUDA_ARCH__
#define MPS_MATH(name) ::name
#include <mpsparse/detail/mp_functions.h>
#undef MPS_MATH
#endif

/* nvcc hands gcc's pragmas on to the host compiler, but warns of them. */
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif
#include <mpsparse/detail/mp_map.h>

#include <mpsparse/detail/mp_combine.h>
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

#include <mpsparse/detail/mp_operations.h>

#include <mpsparse/detail/mp_statistics.h>
