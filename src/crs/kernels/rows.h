/* The kernels that move rows of vectors and measure rows of matrices. */
#ifndef MPS_CRS_KERNELS_ROWS_H
#define MPS_CRS_KERNELS_ROWS_H

#include "crs/values.h"
#include "exec/lanes.h"
#include "mpvector/vector.h"

/* Group g is items [offsets[g], offsets[g + 1]), and item k is row sources[k] of x. */
typedef struct mps_rows_job {
    mps_operand x, y;
    int64_t columns;
    const int64_t *offsets;
    const int32_t *sources;
    const int32_t *targets; /* each group's row of y */
    const int32_t *entries; /* each item's entry of the matrix, or NULL if they are in order */
    mps_values values;
    bool takes_maxima;
} mps_rows_job;

typedef mps_status mps_rows_kernel(mps_context *, mps_lanes, const mps_rows_job *);

typedef struct mps_rows_kernels {
    mps_rows_kernel *gather;  /* y[k] = item k */
    mps_rows_kernel *scatter; /* joins each group into its target */
    mps_rows_kernel *moduli;  /* y[g] = the join of |entry| |item| over group g */
} mps_rows_kernels;

#endif
