/* libm's functions on a whole register, as vector_exp and so on. They are glibc's libmvec, named by
 * its vector ABI so that no -ffast-math is needed. Where it lacks them, they go lane by lane. */
#ifndef MPS_MPVECTOR_KERNELS_VECTOR_MATH_H
#define MPS_MPVECTOR_KERNELS_VECTOR_MATH_H

#include "exec/simd.h"
#include <mpsparse/detail/mp_simd.h>

#define GLIBC_SINCE(minor) (__GLIBC__ == 2 && __GLIBC_MINOR__ >= (minor))
#if defined(__x86_64__) && GLIBC_SINCE(35)
#if SIMD_BYTES == 64
#define VECTOR_ABI SIMD_BY_TYPE("_ZGVeN8", "_ZGVeN16")
#elif SIMD_BYTES == 32
#define VECTOR_ABI SIMD_BY_TYPE("_ZGVdN4", "_ZGVdN8")
#else
#define VECTOR_ABI SIMD_BY_TYPE("_ZGVbN2", "_ZGVbN4")
#endif
#define VECTOR_CALL
#elif defined(__aarch64__) && GLIBC_SINCE(40)
#define VECTOR_ABI SIMD_BY_TYPE("_ZGVnN2", "_ZGVnN4")
#define VECTOR_CALL __attribute__((aarch64_vector_pcs))
#endif

/* The compiler makes one instruction of these loops where the instruction set has it. */
#define BY_LANE(name, parameters, ...)                                                             \
    static inline simd vector_##name parameters {                                                  \
        simd result;                                                                               \
        _Pragma("omp simd") for (int k = 0; k < SIMD_REALS; k++) result[k] =                       \
            SIMD_BY_TYPE(name, name##f)(__VA_ARGS__);                                              \
        return result;                                                                             \
    }
#define BY_LANE_1(name) BY_LANE(name, (simd a), a[k])

#ifdef VECTOR_ABI
#define VECTOR_SYMBOL(kinds, name) __asm__(VECTOR_ABI kinds #name SIMD_BY_TYPE("", "f"))
#define VECTOR_1(name) VECTOR_CALL simd vector_##name(simd a) VECTOR_SYMBOL("v_", name);
#define VECTOR_2(name) VECTOR_CALL simd vector_##name(simd a, simd b) VECTOR_SYMBOL("vv_", name);
#else
#define VECTOR_1(name) BY_LANE_1(name)
#define VECTOR_2(name) BY_LANE(name, (simd a, simd b), a[k], b[k])
#endif

/* clang-format off */
MPS_MP_FUNCTIONS(VECTOR_1)
MPS_MP_REAL_FUNCTIONS(VECTOR_1)
MPS_MP_REAL_PAIR_FUNCTIONS(VECTOR_2)
VECTOR_2(pow)
MPS_MP_ROUNDINGS(BY_LANE_1)
BY_LANE_1(sqrt)
BY_LANE(fma, (simd a, simd b, simd c), a[k], b[k], c[k])
/* clang-format on */

#endif
