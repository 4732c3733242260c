/* Vectors and coefficients as operands: their checks, and the form in which kernels get them. */
#ifndef MPS_MPVECTOR_VECTOR_H
#define MPS_MPVECTOR_VECTOR_H

#include "exec/view.h"
#include <mpsparse/vector.h>

/* Strides are in scalars, and 0 along an axis that broadcasts. */
typedef struct mps_operand {
    void *data;
    int64_t row_stride, column_stride, member_stride;
} mps_operand;

/* A coefficient: `each` where its data is set, else the one number. */
typedef struct mps_factor {
    double re, im;
    mps_operand each;
} mps_factor;

MPS_BEGIN_C

/* Checks that a caller's vector is well formed, of this type, and where the context computes. */
mps_status mps_vector_check(mps_context *context, const char *name, const mps_vector *vector,
                            mps_dtype dtype);

/* Checks one extent of a vector. One member always passes, as it broadcasts. `source` completes
 * "x has 3 rows, but ... 4", as in "y has". */
mps_status mps_vector_check_extent(mps_context *context, const char *name, const mps_vector *vector,
                                   int axis, int64_t expected, const char *source);

/* A members-innermost vector in the workspace, uninitialised. */
mps_status mps_vector_take(mps_context *context, mps_dtype dtype, int64_t rows, int64_t columns,
                           int64_t members, mps_vector *vector);

/* Checks a coefficient against the vector that the call writes. One that overlaps that vector is
 * copied to the workspace. */
mps_status mps_factor_prepare(mps_context *context, const char *name, mps_coefficient coefficient,
                              const mps_vector *result, mps_factor *factor);

MPS_END_C

static inline mps_operand mps_operand_of(const mps_vector *vector) {
    const mps_view *view = &vector->view;
    const mps_operand operand = {
        view->data,
        view->extent[MPS_ROWS] > 1 ? view->stride[MPS_ROWS] : 0,
        view->extent[MPS_COLUMNS] > 1 ? view->stride[MPS_COLUMNS] : 0,
        view->extent[MPS_MEMBERS] > 1 ? view->stride[MPS_MEMBERS] : 0,
    };
    return operand;
}

static inline bool mps_operands_coincide(const mps_operand *a, const mps_operand *b) {
    return a->data == b->data && a->row_stride == b->row_stride &&
           a->column_stride == b->column_stride && a->member_stride == b->member_stride;
}

MPS_INLINE bool mps_factor_equals(const mps_factor *factor, double value) {
    return !factor->each.data && factor->re == value && factor->im == 0;
}

#endif
