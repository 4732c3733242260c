/* BLAS on ensemble vectors, member by member and column by column.
 *
 * A call's vectors have one type, lie where the context computes, and may have any strides. Their
 * rows and columns agree, and an input with one member broadcasts. The output comes last and may
 * overlap the inputs in any way: it is as if they had been read first.
 *
 * Dots and norms give a `result` of 1 x columns x members, which can serve as a coefficient
 * (mps_per_member) without leaving the device. It may also lie on the host, and then the call
 * waits. A norm's result has x's type or, if that is complex, optionally the matching real type.
 *
 * No other call waits for the device, and a repeated call allocates nothing. Sums run in an order
 * that is fixed by the shapes, the strides, the device and the thread count. */
#ifndef MPSPARSE_BLAS_H
#define MPSPARSE_BLAS_H

#include <mpsparse/vector.h>

/* y = value. */
MPS_API mps_status mps_vector_fill(mps_context *context, mps_coefficient value,
                                   const mps_vector *y);

/* Real and imaginary parts uniform on [-1, 1). They depend on the seed, the extents and the type,
 * but not on the device, the strides or the threads. Floats are the doubles cut to 24 bits. */
MPS_API mps_status mps_vector_fill_random(mps_context *context, uint64_t seed, const mps_vector *y);

/* y = x. Like mps_view_copy, this also converts between types and crosses between spaces. */
MPS_API mps_status mps_vector_copy(mps_context *context, const mps_vector *x, const mps_vector *y);

/* y = alpha y. */
MPS_API mps_status mps_vector_scale(mps_context *context, mps_coefficient alpha,
                                    const mps_vector *y);

/* y = alpha x + beta y. */
MPS_API mps_status mps_vector_axpby(mps_context *context, mps_coefficient alpha,
                                    const mps_vector *x, mps_coefficient beta, const mps_vector *y);

/* z = x y, element by element. */
MPS_API mps_status mps_vector_multiply(mps_context *context, const mps_vector *x,
                                       const mps_vector *y, const mps_vector *z);

/* y = 1 / x, element by element. A zero gives an infinity or, in a complex type, NaN. */
MPS_API mps_status mps_vector_reciprocal(mps_context *context, const mps_vector *x,
                                         const mps_vector *y);

/* result = x^H y: the first vector is conjugated. */
MPS_API mps_status mps_vector_dot(mps_context *context, const mps_vector *x, const mps_vector *y,
                                  const mps_vector *result);

/* x^H y summed over the members too, into a result of 1 x columns x 1. */
MPS_API mps_status mps_vector_dot_total(mps_context *context, const mps_vector *x,
                                        const mps_vector *y, const mps_vector *result);

/* |x_i| is the modulus, not the |Re| + |Im| of BLAS's asum and iamax. */
typedef enum mps_norm {
    MPS_NORM_2,  /* the root of the sum of |x_i|^2 */
    MPS_NORM_1,  /* the sum of |x_i| */
    MPS_NORM_MAX /* the largest |x_i| */
} mps_norm;

/* Overflows or underflows only if the norm itself does. A member that holds NaN gets NaN. */
MPS_API mps_status mps_vector_norm(mps_context *context, mps_norm norm, const mps_vector *x,
                                   const mps_vector *result);

/* result = V^H y, for a basis V of k columns, a y of one, and a result of 1 x k x members. */
MPS_API mps_status mps_vector_dot_columns(mps_context *context, const mps_vector *basis,
                                          const mps_vector *y, const mps_vector *result);

/* y = alpha V h + beta y, for weights h of 1 x k x members. A weight of zero drops its column,
 * whatever that holds, so members may use different numbers of columns. */
MPS_API mps_status mps_vector_add_columns(mps_context *context, mps_coefficient alpha,
                                          const mps_vector *basis, const mps_vector *weights,
                                          mps_coefficient beta, const mps_vector *y);

#endif
