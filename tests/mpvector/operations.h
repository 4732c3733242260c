/* The operations on MP vectors that are tested member by member, and what libm says they give. */
#ifndef MPS_TESTS_OPERATIONS_H
#define MPS_TESTS_OPERATIONS_H

#include "support/data.h"

/* clang-format off */
#define UNARY(X)                                                                                   \
    X(sqrt) X(exp) X(log) X(log10) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan)                    \
    X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
#define REAL_UNARY(X) X(cbrt) X(expm1) X(log1p) X(erf) X(floor) X(ceil)
#define REAL_BINARY(X) X(atan2) X(hypot) X(copysign)
#define ALL_OPERATIONS(X)                                                                          \
    UNARY(X) X(copy) X(neg) X(conj) X(add) X(sub) X(mul) X(div) X(pow) X(madd) X(fma) X(abs)       \
    X(equal) X(not_equal) X(is_nan) X(is_finite) X(axpy) X(combine) X(arg)                                      \
    REAL_UNARY(X) REAL_BINARY(X) X(min) X(max) X(less) X(less_equal) X(greater) X(greater_equal)

#define OPERATION_CODE(name) OP_##name,
typedef enum operation {
    ALL_OPERATIONS(OPERATION_CODE)
    REAL_OPERATIONS,
    COMPLEX_OPERATIONS = OP_arg + 1
} operation;
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

/* Whether `got` is the operation on in[0], in[1] and in[2]. A comparison selects in[2] where it
 * holds and in[0] elsewhere. Prints a result that is not. */
bool matches_libm(operation op, mps_dtype dtype, const mps_complex128 *in, mps_complex128 got);

#ifdef __cplusplus
}
#endif

#endif
