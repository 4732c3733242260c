/* Orders the rows so that a mirrored entry's value is still in the cache when its turn comes.
 *
 * The caller's order often does that already. Where it does not, as on a large 3-D mesh or one that
 * is numbered at random, the rows are gathered into compact clusters by breadth-first search, and
 * only the entries that join two clusters are read from memory twice. */
#include "crs/clusters.h"
#include "crs/values.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* An order is good enough if no more than one entry in this many misses. */
    TOLERATED_SHARE = 16,
    /* Rows up to this many times the mean length spread a cluster, even if they overfill it. */
    LONG_ROW = 8
};

static int compare_rows(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

/* Appends the rows not yet taken that neighbour order[begin, end), and returns the new end. A row
 * longer than `longest`, such as a constraint on all unknowns, brings in none: they are not near
 * each other, and would swamp the cluster. */
static int64_t add_layer(const mps_csr *csr, int64_t begin, int64_t end, int64_t longest,
                         int32_t *taken, int32_t *order) {
    int64_t placed = end;
    for (int64_t k = begin; k < end; k++) {
        const int64_t *offsets = &csr->row_offsets[order[k]];
        if (offsets[1] - offsets[0] > longest)
            continue;
        for (int64_t entry = offsets[0]; entry < offsets[1]; entry++) {
            const int32_t row = csr->column_indices[entry];
            if (!taken[row])
                order[placed++] = row;
            taken[row] = true;
        }
    }
    return placed;
}

/* Grows each cluster from the first row left, until it has `rows`. Whole layers make boxes on a
 * structured mesh. Within a cluster, the caller's order is kept. `taken` comes zeroed. */
static void grow_clusters(const mps_csr *csr, int64_t rows, int32_t *taken, int32_t *order) {
    const int64_t longest = mps_max(rows, LONG_ROW * mps_ceil_div(csr->entries, csr->rows));
    int64_t placed = 0;
    for (int32_t seed = 0; seed < csr->rows; seed++) {
        if (taken[seed])
            continue;
        const int64_t first = placed;
        taken[seed] = true;
        order[placed++] = seed;
        for (int64_t layer = first; layer < placed && placed - first < rows;) {
            const int64_t end = placed;
            placed = add_layer(csr, layer, end, longest, taken, order);
            layer = end;
        }
        qsort(order + first, (size_t)(placed - first), sizeof *order, compare_rows);
    }
}

/* Entries whose mirror image comes more than `reach` entries earlier. `start` is scratch. */
static int64_t count_misses(const mps_csr *csr, int64_t reach, const int32_t *order,
                            int32_t *start) {
    int64_t passed = 0;
    for (int64_t k = 0; k < csr->rows; k++) {
        start[order[k]] = (int32_t)passed;
        passed += csr->row_offsets[order[k] + 1] - csr->row_offsets[order[k]];
    }
    int64_t misses = 0;
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++)
            misses += start[row] - start[csr->column_indices[entry]] > reach;
    return misses;
}

/* Replaces `order` by any order of clusters that has clearly fewer misses. */
static void try_clusters(const mps_csr *csr, int64_t reach, int32_t *order, int32_t *trial,
                         int32_t *scratch) {
    int64_t misses = count_misses(csr, reach, order, scratch);
    /* Large clusters have the least surface. If the caller's order is good within each, a cube can
     * be so large that only one plane of it is in reach; otherwise all of a cluster must be. */
    const double in_reach = (double)reach * (double)csr->rows / (double)mps_max(csr->entries, 1);
    const double sizes[] = {pow(in_reach, 1.5) / 2, in_reach};
    for (int k = 0; k < 2 && misses > csr->entries / TOLERATED_SHARE; k++) {
        memset(scratch, 0, (size_t)csr->rows * sizeof *scratch);
        grow_clusters(csr, (int64_t)sizes[k], scratch, trial);
        const int64_t left = count_misses(csr, reach, trial, scratch);
        if (4 * left < 3 * misses) {
            memcpy(order, trial, (size_t)csr->rows * sizeof *order);
            misses = left;
        }
    }
}

mps_status mps_cluster_rows(mps_context *context, const mps_csr *csr, int32_t **order) {
    int32_t *scratch = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "row order", MPS_SPACE_HOST, csr->rows, order));
    MPS_TRY(MPS_ALLOCATE(context, "row order", MPS_SPACE_HOST, 2 * csr->rows, &scratch));
    int64_t band = 0;
    for (int32_t row = 0; row < csr->rows; row++) {
        (*order)[row] = row;
        if (csr->row_offsets[row] < csr->row_offsets[row + 1])
            band = mps_max(band, row - csr->column_indices[csr->row_offsets[row]]);
    }
    /* A third of the L2 cache is left for the values of a full tile, two entries to a slot. */
    const int64_t reach = 2 * (context->cache_bytes / 3) / MPS_TILE_BYTES;
    if (mps_on_gpu(context) || !mps_band_folds(band, csr->rows, context->threads))
        try_clusters(csr, reach, *order, scratch + csr->rows, scratch);
    mps_memory_free(context, scratch);
    return MPS_SUCCESS;
}
