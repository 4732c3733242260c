/* An ensemble vector: rows x columns x members scalars over a view with any strides. Members
 * innermost is the fast order, and the one that mps_vector_create gives.
 *
 * Like a view it is a plain value. Move data in and out with mps_view_copy on its `view`. */
#ifndef MPSPARSE_VECTOR_H
#define MPSPARSE_VECTOR_H

#include <mpsparse/view.h>

/* The axes of a vector's view. */
enum {
    MPS_ROWS,
    MPS_COLUMNS,
    MPS_MEMBERS
};

typedef struct mps_vector {
    mps_view view;
} mps_vector;

/* Allocates a vector of zeros where the context computes. */
MPS_API mps_status mps_vector_create(mps_context *context, const char *label, mps_dtype dtype,
                                     int64_t rows, int64_t columns, int64_t members,
                                     mps_vector *vector);

/* Borrows a view as a vector. Its axes are (rows), (rows, members) or (rows, columns, members). */
MPS_API mps_status mps_vector_borrow(mps_context *context, const mps_view *view,
                                     mps_vector *vector);

/* Frees a created vector's elements, and zeroes the struct. Accepts a zeroed vector. */
MPS_API void mps_vector_destroy(mps_vector *vector);

/* A factor such as alpha or beta: one number for all members, or one a member.
 *
 * `per_member`, where set, replaces the number. It has the operands' type and device, one row, and
 * one column or as many as the operands. A factor of zero drops its term, even one that is NaN. */
typedef struct mps_coefficient {
    double re, im;
    const mps_vector *per_member;
} mps_coefficient;

static inline mps_coefficient mps_complex(double re, double im) {
    const mps_coefficient coefficient = {re, im, NULL};
    return coefficient;
}

static inline mps_coefficient mps_real(double value) {
    return mps_complex(value, 0);
}

static inline mps_coefficient mps_per_member(const mps_vector *values) {
    const mps_coefficient coefficient = {0, 0, values};
    return coefficient;
}

#endif
