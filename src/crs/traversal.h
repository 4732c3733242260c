/* A traversal is the plan by which a product walks a pattern: its rows as runs of entries.
 *
 * A long row is cut into several runs, so that many threads share it. Each of those runs leaves a
 * partial sum, and levels of joins add the partial sums in a fixed order, with no atomics. */
#ifndef MPS_CRS_TRAVERSAL_H
#define MPS_CRS_TRAVERSAL_H

#include "crs/graph.h"

/* Sums items [begin, begin + length) into row `target` of y, or into the partial sum ~target. */
typedef struct __attribute__((aligned(16))) mps_run {
    int64_t begin;
    int32_t length;
    int32_t target;
} mps_run;

enum {
    MPS_JOIN_WIDTH = 32, /* partial sums in one join */
    MPS_JOIN_LEVELS = 7  /* enough for MPS_MAX_COUNT of them */
};

/* What kernels see of a traversal. The arrays are where the context computes. */
typedef struct mps_runs {
    int64_t count, items;
    int32_t longest;      /* no run has more items */
    int32_t below, above; /* how far a row's columns reach to either side of its own number */
    bool scatters;   /* whether a row's columns have little to do with those of the row before */
    bool are_uneven; /* and so sorted by length */
    const mps_run *list;    /* or NULL, if run i is row i ... */
    const int64_t *offsets; /* ... which these delimit */
    const int32_t *columns; /* for each item, the row of x */
    const int32_t *slots;   /* for each item, its code as in mps_values.slot_of; NULL if in order */
} mps_runs;

typedef struct mps_traversal {
    mps_runs runs;
    int64_t partials;
    const mps_run *joins; /* level k is [level_begin[k], level_begin[k + 1]) */
    int64_t level_begin[MPS_JOIN_LEVELS + 1];
    int levels;
    bool owns_pattern; /* whether offsets and columns are its own, or else the graph's */
} mps_traversal;

MPS_BEGIN_C

/* The graph's cached traversal. MPS_WALK_HALVES needs the graph's halves. */
mps_status mps_graph_traversal(mps_graph *graph, mps_walk walk, const mps_traversal **traversal);

void mps_traversal_destroy(mps_context *context, mps_traversal *traversal);

MPS_END_C

MPS_INLINE mps_run mps_runs_get(const mps_runs *runs, int64_t index) {
    if (runs->list)
        return runs->list[index];
    const int64_t begin = runs->offsets[index];
    const mps_run row = {begin, (int32_t)(runs->offsets[index + 1] - begin), (int32_t)index};
    return row;
}

#endif
