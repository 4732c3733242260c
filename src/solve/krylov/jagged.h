/* A pattern laid out for a team of GPU threads that holds one member.
 *
 * Rows are renumbered by falling length, so that a warp's rows are alike. The long ones come first,
 * each in one piece for a whole warp. The rest are jagged diagonals: the k-th items of all rows
 * that have one lie side by side, for a thread each. */
#ifndef MPS_SOLVE_KRYLOV_JAGGED_H
#define MPS_SOLVE_KRYLOV_JAGGED_H

#include "crs/graph.h"

enum {
    /* A row of more items is worth a warp and its shuffles. */
    MPS_JAGGED_WIDTH = 96,
    /* The patterns that registers can hold. */
    MPS_PADDED_ROWS = 1024,
    MPS_PADDED_WIDTH = 32,
    /* The items of a warp's rows are spread as far as its longest, rounded up to the stride. Past
     * that, its threads all read one address, which costs less. */
    MPS_PADDED_WARP = 32,
    MPS_PADDED_STRIDE = 4,
    /* One pass over all the banks of shared memory. */
    MPS_BANK_BYTES = 128
};

/* The arrays are where the context computes, in one block. */
typedef struct mps_jagged {
    void *block;
    int32_t rows, long_rows, longest;
    const int32_t *order;   /* the row at each place */
    const int32_t *lengths; /* by place */
    const int32_t *begins;  /* item k of long row i is at begins[i] + k */
    const int32_t *starts;  /* and that of any other at starts[k] + i */
    const int32_t *columns; /* by item, as places */
    const int32_t *entries; /* by item */
    /* The items of the row at place i once more, in any order at [k * MPS_PADDED_ROWS + i], each as
     * its column + 65536 (1 + its entry). A gap has only a column. NULL for an empty or larger
     * pattern. */
    const uint32_t *padded;
} mps_jagged;

MPS_BEGIN_C

mps_status mps_jagged_create(mps_context *context, const mps_csr *csr, bool transposes,
                             mps_dtype dtype, mps_jagged **layout);

/* Reorders `padded` within each row. Its gaps are zeros at first. */
void mps_spread_over_banks(uint32_t *padded, const int32_t *lengths, int rows, int scalar_bytes);

/* Accepts NULL. */
void mps_jagged_destroy(mps_context *context, mps_jagged *layout);

MPS_END_C

#endif
