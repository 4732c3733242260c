/* What the analysis yields: one choice of pivots, and the programs that apply it to any member. */
#ifndef MPS_SOLVE_DIRECT_PLAN_H
#define MPS_SOLVE_DIRECT_PLAN_H

#include "solve/direct/shape.h"

typedef struct mps_lu_plan {
    mps_context *context;
    mps_lu_shape shape;
    int64_t slots; /* a member */
    int sign;      /* det P det Q */

    /* Where the context computes. */
    int32_t *order; /* the shape's row_of, then its column_of */
    /* The slot of each of A's entries, then the slots that start as zero: `slots` in all. */
    int32_t *targets;
    int64_t entries;

    mps_lu_program elimination;
    mps_lu_program substitution[2]; /* plain, and transposed once that is needed */
} mps_lu_plan;

/* Takes over a filled shape, even if it fails. `pattern` is A's, on the host, and must lie within
 * the shape. */
mps_status mps_lu_plan_create(mps_context *context, const mps_csr *pattern, mps_lu_shape *shape,
                              mps_lu_plan **plan);

/* ILU(0): the natural order, with no fill but the diagonal. The graph must be square. */
mps_status mps_lu_plan_incomplete(const mps_graph *graph, mps_lu_plan **plan);

/* Writes a substitution's program, unless it is there. */
mps_status mps_lu_plan_prepare(mps_lu_plan *plan, bool transposed);

/* Accepts NULL. */
void mps_lu_plan_destroy(mps_lu_plan *plan);

/* The sign of a permutation, which is left as it was. */
int mps_permutation_sign(int32_t *permutation, int64_t count);

#endif
