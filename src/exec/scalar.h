/* The scalar type that this variant of a kernel text is compiled for. */
#ifndef MPS_EXEC_SCALAR_H
#define MPS_EXEC_SCALAR_H

#include "exec/base.h"
#include <float.h>
#include <math.h>

#if defined(MPS_SCALAR_F64) || defined(MPS_SCALAR_C128)
#define SCALAR_IS_DOUBLE 1
#define REAL_EPSILON DBL_EPSILON
#define REAL_MAX DBL_MAX
#define REAL_MIN DBL_MIN
typedef double real;
typedef mps_complex128 complex_scalar;
#else
#define SCALAR_IS_DOUBLE 0
#define REAL_EPSILON FLT_EPSILON
#define REAL_MAX FLT_MAX
#define REAL_MIN FLT_MIN
typedef float real;
typedef mps_complex64 complex_scalar;
#endif

/* `narrow` is the scalar as float storage holds it. */
#if defined(MPS_SCALAR_C128) || defined(MPS_SCALAR_C64)
#define SCALAR_IS_COMPLEX 1
typedef complex_scalar scalar;
typedef mps_complex64 narrow;
#else
#define SCALAR_IS_COMPLEX 0
typedef real scalar;
typedef float narrow;
#endif

/* A function of a kernel text. Constant arguments, such as a count of lanes, fold away. */
#ifdef __CUDACC__
#define KERNEL_INLINE static __device__ __forceinline__
#else
#define KERNEL_INLINE MPS_INLINE
#endif

/* One that the host calls rather than inlines, as its many copies would be slow to compile. */
#ifdef __CUDACC__
#define KERNEL_OUTLINE KERNEL_INLINE
#else
#define KERNEL_OUTLINE static __attribute__((noinline, unused))
#endif

/* Go before a short loop of constant length: one over an array of packs that belongs in registers,
 * and one over lanes that the compiler is to vectorise. */
#ifdef __CUDACC__
#define KERNEL_UNROLL _Pragma("unroll")
#define KERNEL_SIMD KERNEL_UNROLL
#else
#define KERNEL_UNROLL _Pragma("GCC unroll 16")
#define KERNEL_SIMD _Pragma("omp simd simdlen(16)")
#endif

/* A real scalar drops `im`. */
MPS_INLINE scalar scalar_make(double re, double im) {
#if SCALAR_IS_COMPLEX
    const scalar value = {(real)re, (real)im};
    return value;
#else
    (void)im;
    return (real)re;
#endif
}

MPS_INLINE real scalar_re(scalar value) {
#if SCALAR_IS_COMPLEX
    return value.re;
#else
    return value;
#endif
}

MPS_INLINE real scalar_im(scalar value) {
#if SCALAR_IS_COMPLEX
    return value.im;
#else
    (void)value;
    return 0;
#endif
}

#endif
