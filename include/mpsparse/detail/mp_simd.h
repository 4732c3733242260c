/* The SIMD registers that MP vectors are worked through, and the list of operations on them. The
 * host takes the widest that the translation unit is compiled for; a GPU takes single numbers. */
#ifndef MPSPARSE_DETAIL_MP_SIMD_H
#define MPSPARSE_DETAIL_MP_SIMD_H

#include <mpsparse/detail/mp_layout.h>

/* MPS_SIMD(count, type) makes `count` elements of a type, and MPS_TRUTH makes a comparison's result
 * all ones where it holds. */
#ifdef __CUDA_ARCH__
#define MPS_SIMD(count, type)
#define MPS_TRUTH(comparison) (-(int)(comparison))
#define MPS_SIMD_BYTES 0
#else
#define MPS_SIMD(count, type) __attribute__((vector_size((count) * sizeof(type))))
#define MPS_TRUTH(comparison) (comparison)
#if defined(__AVX512F__)
#define MPS_SIMD_BYTES 64
#elif defined(__AVX__)
#define MPS_SIMD_BYTES 32
#else
#define MPS_SIMD_BYTES 16
#endif
#endif

/* The elements in a register of the template's precision. */
#define MPS_WIDTH (MPS_SIMD_BYTES / (MPS_IS_DOUBLE ? 8 : 4))

/* The chunks that a loop works on at once. More hide its overhead better, at the cost of registers
 * and of code for every operation. */
#define MPS_COMBINED_CHUNKS 4
#define MPS_UNROLL _Pragma("GCC unroll 4")

/* f(i), f(i + 1), ...: the index lists of shuffles. */
#define MPS_LIST_2(f, i) f(i), f((i) + 1)
#define MPS_LIST_4(f, i) MPS_LIST_2(f, i), MPS_LIST_2(f, (i) + 2)
#define MPS_LIST_8(f, i) MPS_LIST_4(f, i), MPS_LIST_4(f, (i) + 4)
#define MPS_LIST_16(f, i) MPS_LIST_8(f, i), MPS_LIST_8(f, (i) + 8)
#define MPS_EVEN_INDEX(i) (2 * (i))
#define MPS_ODD_INDEX(i) (2 * (i) + 1)
#define MPS_WOVEN_INDEX(i) ((i) / 2 + (i) % 2 * MPS_WIDTH)

/* Operations that are inlined into the caller. */
typedef enum mps_mp_op {
    MPS_OP_COPY,
    MPS_OP_NEG,
    MPS_OP_ADD,
    MPS_OP_SUB,
    MPS_OP_MUL,
    MPS_OP_DIV,
    MPS_OP_MADD,
    MPS_OP_CONJ,
    MPS_OP_ABS,
    MPS_OP_MIN,
    MPS_OP_MAX,
    MPS_OP_COPYSIGN,
    MPS_OP_SELECT,
    MPS_OP_EQUAL, /* from here on, the result is a mask */
    MPS_OP_NOT_EQUAL,
    MPS_OP_LESS,
    MPS_OP_LESS_EQUAL,
    MPS_OP_IS_FINITE
} mps_mp_op;

/* Functions that the host takes from the library, which has them for each instruction set. Those
 * with one argument come first, for all families and then for the real ones alone. */
/* clang-format off */
#define MPS_MP_FUNCTIONS(X)                                                                        \
    X(exp) X(log) X(log10) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan)                            \
    X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
#define MPS_MP_REAL_FUNCTIONS(X) X(cbrt) X(expm1) X(log1p) X(erf)
#define MPS_MP_ROUNDINGS(X) X(floor) X(ceil)
#define MPS_MP_REAL_PAIR_FUNCTIONS(X) X(atan2) X(hypot)

#define MPS_FUNCTION_CODE(name) MPS_FUNCTION_##name,
typedef enum mps_mp_function {
    MPS_MP_FUNCTIONS(MPS_FUNCTION_CODE)
    MPS_MP_REAL_FUNCTIONS(MPS_FUNCTION_CODE)
    MPS_MP_ROUNDINGS(MPS_FUNCTION_CODE)
    MPS_MP_REAL_PAIR_FUNCTIONS(MPS_FUNCTION_CODE)
    MPS_FUNCTION_sqrt,
    MPS_FUNCTION_pow,
    MPS_FUNCTION_fma
} mps_mp_function;
/* clang-format on */

/* out = function(in[0], in[1], in[2]) on `length` members. Strides are in scalars. */
typedef struct mps_math_call {
    mps_mp_function function;
    int32_t length;
    void *out;
    int64_t out_stride;
    const void *in[3];
    int64_t in_stride[3];
} mps_math_call;

MPS_API void mps_math_call_on_host(int32_t isa, mps_dtype dtype, const mps_math_call *call);

#endif
