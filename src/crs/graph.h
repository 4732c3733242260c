/* The inside of a graph: its arrays on both sides, and the caches that depend on the pattern alone.
 */
#ifndef MPS_CRS_GRAPH_H
#define MPS_CRS_GRAPH_H

#include "exec/context.h"
#include <mpsparse/graph.h>

/* Entry e is the sum of the inputs list[offsets[e]], ..., list[offsets[e + 1] - 1]. Without
 * `offsets` it is the one input list[e], and without `list` too it is input e. */
typedef struct mps_sources {
    const int32_t *offsets, *list;
} mps_sources;

/* The ways in which a product walks a pattern. */
typedef enum mps_walk {
    MPS_WALK_ROWS,
    MPS_WALK_COLUMNS,
    MPS_WALK_HALVES, /* by rows, through the slots of symmetric storage */
    MPS_WALKS
} mps_walk;

struct mps_graph {
    mps_context *context;
    int64_t references;
    mps_csr host;
    mps_csr device; /* where the context computes: the same arrays, on a host context */
    int64_t inputs;
    mps_sources sources; /* where the context computes */

    /* Built on first use. */
    int32_t *diagonal;     /* each row's diagonal entry or -1, where the context computes */
    int64_t diagonal_rows; /* the leading rows that hold theirs */
    struct mps_halves *halves;
    struct mps_traversal *traversals[MPS_WALKS];
};

MPS_BEGIN_C

/* Makes a graph on sorted, duplicate-free host arrays from the context's allocator. It takes them
 * over, and frees them even if it fails. */
mps_status mps_graph_adopt(mps_context *context, mps_csr csr, mps_graph **graph);

/* Allocates host arrays for the sizes in `csr`, with the offsets zeroed. */
mps_status mps_csr_allocate(mps_context *context, mps_csr *csr, int64_t **offsets,
                            int32_t **columns);

void mps_csr_free(mps_context *context, mps_csr *csr);

/* The transpose of a host pattern, whose entry e is entry origin[e] of `csr`. The caller frees
 * both. */
mps_status mps_csr_transpose(mps_context *context, const mps_csr *csr, mps_csr *transpose,
                             int32_t **origin);

/* The row that holds an entry of a host pattern. */
int64_t mps_csr_row_of(const mps_csr *csr, int64_t entry);

MPS_END_C

#endif
