/* A graph is a sparsity pattern: immutable, validated once and shared by reference.
 *
 * The caller lists its *inputs* in any order, with duplicates if need be. The graph's *entries* are
 * those inputs sorted by row and column, with duplicates merged. It remembers which inputs sum to
 * each entry, so that values can keep coming in the caller's order. */
#ifndef MPSPARSE_GRAPH_H
#define MPSPARSE_GRAPH_H

#include <mpsparse/types.h>

typedef struct mps_graph mps_graph;

typedef enum mps_index_width {
    MPS_INDEX_32, /* int32_t */
    MPS_INDEX_64  /* int64_t */
} mps_index_width;

/* Host arrays in CSR form (set `row_offsets`) or as triplets (set `row_indices`). */
typedef struct mps_pattern {
    int64_t rows, columns;
    int64_t inputs;             /* the length of column_indices */
    const void *row_offsets;    /* rows + 1 of them, from `base` to `inputs` + `base` */
    const void *row_indices;    /* one an input */
    const void *column_indices; /* one an input */
    mps_index_width row_width;  /* of row_offsets or row_indices */
    mps_index_width column_width;
    int base; /* 0, or 1 for Fortran's numbering */
} mps_pattern;

/* Checks and copies the pattern. Rows, columns and inputs are each at most MPS_MAX_COUNT. */
MPS_API mps_status mps_graph_create(mps_context *context, const mps_pattern *pattern,
                                    mps_graph **graph);

/* Takes one more reference. */
MPS_API mps_graph *mps_graph_retain(mps_graph *graph);

/* Drops a reference. Matrices hold their own. Accepts NULL. */
MPS_API void mps_graph_destroy(mps_graph *graph);

/* The entries in zero-based CSR form, with each row's columns increasing. */
typedef struct mps_csr {
    int64_t rows, columns, entries;
    const int64_t *row_offsets;
    const int32_t *column_indices;
} mps_csr;

/* The graph's own arrays: on the host for MPS_SPACE_HOST, otherwise where its context computes. */
MPS_API mps_csr mps_graph_get_csr(const mps_graph *graph, mps_space space);

/* The number of inputs that the graph was made from. */
MPS_API int64_t mps_graph_inputs(const mps_graph *graph);

/* The entry at (row, column), or -1 if there is none. Reads the arrays, so call it in their space.
 */
MPS_INLINE int64_t mps_csr_find(const mps_csr *csr, int64_t row, int64_t column) {
    if (row < 0 || row >= csr->rows)
        return -1;
    int64_t low = csr->row_offsets[row];
    const int64_t end = csr->row_offsets[row + 1];
    for (int64_t high = end; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (csr->column_indices[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && csr->column_indices[low] == column ? low : -1;
}

#endif
