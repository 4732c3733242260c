/* The host's part in coarsening a level: aggregates, and the shape of the prolongator on them. */
#ifndef MPS_SOLVE_AMG_COARSENING_H
#define MPS_SOLVE_AMG_COARSENING_H

#include "crs/graph.h"

/* The matrix that stands for all members: a weight for each entry, which is larger the more
 * strongly it couples its row to its column, and 0 on the diagonal. */
typedef struct mps_couplings {
    mps_csr csr;
    const float *weights;
    int block_size;
    double strength;
} mps_couplings;

typedef struct mps_aggregates {
    int64_t count;
    int32_t *of_node; /* negative for a node that smoothing alone takes care of */
    float *strongest; /* each node's largest weight */
} mps_aggregates;

/* `count` near-null-space vectors, as values[row][vector] on the host. Without values, vector k is
 * 1 in the rows that are k modulo `count`, and 0 elsewhere. */
typedef struct mps_null_space {
    int count;
    mps_complex128 *values;
} mps_null_space;

/* What computes P = (I - omega D^-1 A) T from A's values, where the context computes. Row i of P
 * has `vectors` entries for each of some aggregates, its places. */
typedef struct mps_interpolation {
    int vectors;
    bool is_smoothed;
    /* The place that each entry of A adds to, or MPS_NO_PLACE. A weak entry is lumped into the
     * place of the diagonal entry, which has none if its row is in no aggregate. */
    uint8_t *places;
    void *tentative; /* T as [row][vector] scalars, or NULL as in mps_null_space */
} mps_interpolation;

enum {
    MPS_NO_PLACE = UINT8_MAX
};

/* The arrays are taken from the workspace. */
mps_status mps_aggregate(mps_context *context, const mps_couplings *couplings,
                         mps_aggregates *aggregates);

/* Makes T, in this type, and replaces the near-null space by the coarse level's. */
mps_status mps_interpolation_fit(mps_context *context, const mps_couplings *couplings,
                                 const mps_aggregates *aggregates, mps_dtype dtype,
                                 mps_null_space *null_space, mps_interpolation *interpolation);

/* Makes the places, and the graph of P. */
mps_status mps_interpolation_place(mps_context *context, const mps_couplings *couplings,
                                   const mps_aggregates *aggregates,
                                   mps_interpolation *interpolation, mps_graph **graph);

#endif
