/* How a square pattern folds onto one triangle, for symmetric and Hermitian storage. */
#ifndef MPS_CRS_HALVES_H
#define MPS_CRS_HALVES_H

#include "crs/graph.h"

/* The two entries that share a slot. They are equal on the diagonal, and -1 where absent. */
typedef struct mps_pair {
    int32_t lower, upper;
} mps_pair;

typedef struct mps_halves {
    int64_t slots;
    mps_pair *pairs; /* one a slot, where the context computes */

    /* For a pattern that is not symmetric itself: its union with its transpose, which numbers the
     * slots and has the fields below in its own halves. */
    mps_graph *full;
    bool is_triangle;

    int32_t *slot_of; /* as in mps_values, where the context computes */
    int32_t *order;   /* the rows in the order that first touches slots 0, 1, ..., on the host */
} mps_halves;

MPS_BEGIN_C

/* The graph's cached halves. */
mps_status mps_graph_halves(mps_graph *graph, const mps_halves **halves);

void mps_halves_destroy(mps_context *context, mps_halves *halves);

MPS_END_C

#endif
