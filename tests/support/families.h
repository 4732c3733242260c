/* For tests that define a member kernel for each family of MP vectors, from one template. */
#ifndef MPS_TESTS_FAMILIES_H
#define MPS_TESTS_FAMILIES_H

#include <mpsparse/members.h>

#ifdef __CUDACC__
#define OUT_OF_LINE static __host__ __device__ __noinline__
#else
#define OUT_OF_LINE static __attribute__((noinline))
#endif

/* MPS_MP_KERNEL for a name that is itself a macro. */
#define FAMILY_KERNEL(...) MPS_MP_KERNEL(__VA_ARGS__)

/* The four kernels, in the order of mps_dtype. */
#define FAMILY_KERNELS(name)                                                                       \
    { &mps_mp_##name, &mps_mpf_##name, &mps_mpz_##name, &mps_mpc_##name }

#endif
