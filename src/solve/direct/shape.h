/* The symbolic side of a factorisation P A Q = L U + F, on the host. P A Q is block upper
 * triangular: L and U factor its diagonal blocks, and F is what lies above them. */
#ifndef MPS_SOLVE_DIRECT_SHAPE_H
#define MPS_SOLVE_DIRECT_SHAPE_H

#include "crs/graph.h"
#include "solve/direct/program.h"

/* Everything is numbered by pivot. */
typedef struct mps_lu_shape {
    int64_t rows;
    int32_t *row_of, *column_of; /* in A */
    int32_t *block_start;        /* the first pivot of its diagonal block */
    /* The first pivot of its panel. A line that has an entry at one pivot of a panel has them at
     * all, if only as zeros. */
    int32_t *panel_start;
    mps_csr lower; /* the rows of L, left of the diagonal */
    mps_csr upper; /* the columns of F and U, above it */
    bool has_panels;
} mps_lu_shape;

/* Allocates the arrays by pivot, for the natural order in one block. */
mps_status mps_lu_shape_start(mps_context *context, int64_t rows, mps_lu_shape *shape);

/* Lays out the factors from the sorted rows of their pattern. With `may_pad`, it adds zeros to form
 * panels where fill is heavy, which only a complete factorisation allows. */
mps_status mps_lu_shape_fill(mps_context *context, const mps_csr *pattern, bool may_pad,
                             mps_lu_shape *shape);

/* Accepts a zeroed shape, or one that a failed call left. */
void mps_lu_shape_free(mps_context *context, mps_lu_shape *shape);

/* Crout's elimination, which drops whatever falls outside the shape. */
mps_status mps_lu_write_elimination(mps_context *context, const mps_lu_shape *shape,
                                    mps_lu_program *program);

mps_status mps_lu_write_substitution(mps_context *context, const mps_lu_shape *shape,
                                     bool transposed, mps_lu_program *program);

/* The first slot of L, of U, and of the zeros that follow them where there are panels. */
static inline int64_t mps_lu_lower_slot(const mps_lu_shape *shape) {
    return shape->rows;
}

static inline int64_t mps_lu_upper_slot(const mps_lu_shape *shape) {
    return shape->rows + shape->lower.entries;
}

static inline int64_t mps_lu_zero_slot(const mps_lu_shape *shape) {
    return mps_lu_upper_slot(shape) + shape->upper.entries;
}

static inline int64_t mps_lu_slots(const mps_lu_shape *shape) {
    return mps_lu_zero_slot(shape) + (shape->has_panels ? LU_RUN : 0);
}

/* One past the last pivot of the run of equal values in `starts` that holds pivot k. */
static inline int64_t mps_lu_end_of(const mps_lu_shape *shape, const int32_t *starts, int64_t k) {
    int64_t end = k + 1;
    while (end < shape->rows && starts[end] == starts[k])
        end++;
    return end;
}

#endif
