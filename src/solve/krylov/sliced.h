/* A pattern laid out for a host thread that holds one member, with rows in the lanes of its packs.
 *
 * A slice is one pack of rows, and an item gives each of them an entry or a gap. Where the rows lie
 * on few diagonals, as in a stencil or a dense block, each item is a diagonal, and its part of x is
 * one load. Other slices gather x. */
#ifndef MPS_SOLVE_KRYLOV_SLICED_H
#define MPS_SOLVE_KRYLOV_SLICED_H

#include "solve/solver.h"

enum {
    /* What an item on an aligned diagonal costs, where one for a pack of members costs 10. */
    MPS_ALIGNED_COST = 12
};

/* One block on the host, for mps_memory_free. */
typedef struct mps_sliced {
    int64_t slices;
    int64_t cost;     /* of a product, with a share of copying its items */
    int64_t *offsets; /* of each slice's items */
    /* The row at each place, or -1, in whichever of a few orders makes the product cheapest. */
    int32_t *order;
    int32_t *entries; /* [item][lane], or -1 for a gap */
    /* The place that a diagonal's first lane reads, which is within a pack of the vector; or those
     * of all a gathering item's lanes. */
    int32_t *columns;
    bool *gathers; /* by slice */
} mps_sliced;

mps_status mps_sliced_create(mps_context *context, const mps_rows *rows, int64_t count, int lanes,
                             mps_sliced **layout);

#endif
