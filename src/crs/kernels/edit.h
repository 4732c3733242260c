/* Kernels that change a matrix in place, or read its diagonal. */
#ifndef MPS_CRS_KERNELS_EDIT_H
#define MPS_CRS_KERNELS_EDIT_H

#include "crs/crs.h"
#include "crs/halves.h"
#include "mpvector/vector.h"

typedef struct mps_edit {
    mps_values a, x; /* the matrix, and another that is read */
    mps_csr csr;     /* of a */
    const mps_pair *pairs;
    mps_factor alpha, beta;
    mps_operand left, right; /* absent without data */
    const int32_t *map;
    int64_t columns;
    bool keeps_symmetry;
    bool conjugates; /* x, in `add` */
} mps_edit;

typedef mps_status mps_edit_kernel(mps_context *, mps_lanes, const mps_edit *);

typedef struct mps_edit_kernels {
    /* Over slots. */
    mps_edit_kernel *add; /* a = alpha x + beta a; any map gives x's entry for each of a's, or -1 */
    mps_edit_kernel *gather; /* member s of a = member map[s] of x */
    /* Over rows. For the first two, the map gives each row's diagonal entry. */
    mps_edit_kernel *get_diagonal; /* into left */
    mps_edit_kernel *set_diagonal; /* a_ii = alpha_i + beta a_ii */
    mps_edit_kernel *scale_sides;
    /* Row i is fixed to row map[i] of left, unless that is -1. The right-hand side is `right`. */
    mps_edit_kernel *fix_rhs, *fix_rows;
} mps_edit_kernels;

#endif
