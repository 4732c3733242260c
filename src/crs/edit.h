/* What the operations on whole matrices share: their kernels, and the checks of their operands. */
#ifndef MPS_CRS_EDIT_H
#define MPS_CRS_EDIT_H

#include "crs/kernels/edit.h"
#include "mpvector/sweep.h"
#include <mpsparse/blas.h>
#include <mpsparse/operations.h>

MPS_KERNEL_FAMILY(mps_edit_kernels)

/* As MPS_IN_WORKSPACE, on the context of a matrix that may be NULL. */
#define MPS_ON_MATRIX(matrix, call) MPS_IN_WORKSPACE((matrix) ? (matrix)->context : NULL, call)

static inline const mps_edit_kernels *mps_edit_kernels_of(const mps_crs *matrix) {
    return mps_edit_kernels_for(matrix->context, matrix->dtype);
}

/* Starts a job on a matrix. */
mps_edit mps_edit_of(const mps_crs *matrix);

/* A general matrix of one tile on `array` (slots, members), which is gapless. It holds nothing. */
mps_crs mps_crs_over(const mps_crs *like, const mps_view *array);

/* Checks a coefficient for the matrix's members. A Hermitian matrix needs a real one. */
mps_status mps_edit_factor(const mps_crs *matrix, const char *name, mps_coefficient coefficient,
                           mps_factor *factor);

/* Likewise for a vector of one column, which is also refused unless real with `must_be_real`. */
mps_status mps_edit_input(const mps_crs *matrix, const char *name, const mps_vector *vector,
                          int64_t rows, bool must_be_real, mps_operand *operand);

/* Checks a vector that is written from the matrix, whose one member may broadcast. */
mps_status mps_edit_check_output(const mps_crs *matrix, const char *name, const mps_vector *vector,
                                 int64_t rows, int64_t columns);

/* Y = alpha X + beta Y, as mps_crs_add does it but within the caller's workspace. */
mps_status mps_edit_add(mps_coefficient alpha, const mps_crs *x, mps_coefficient beta, mps_crs *y);

#endif
