/* Orders the rows so that a mirrored entry's value is still in the cache when its turn comes.
 *
 * The caller's order often does that already. Where it does not, as on a large 3-D mesh or one that
 * is numbered at random, the rows are gathered into compact clusters by breadth-first search, and
 * only the entries that join two clusters are read from memory twice. */
#include "crs/clusters.h"
#include "crs/values.h"
#include <stdlib.h>
#include <string.h>

enum {
    /* How much of a full tile may pass between the two reads of a value. */
    REUSE_BYTES = 16 << 20,
    REUSE_ENTRIES = 2 * REUSE_BYTES / MPS_TILE_BYTES,
    /* An order is good enough if no more than one entry in this many misses. */
    TOLERATED_SHARE = 16
};

static int compare_rows(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

/* Grows each cluster from the first row left, until it has `entries`. `taken` comes zeroed. */
static void grow_clusters(const mps_csr *csr, int64_t entries, int32_t *taken, int32_t *order) {
    int64_t placed = 0;
    for (int32_t seed = 0; seed < csr->rows; seed++) {
        if (taken[seed])
            continue;
        const int64_t first = placed;
        int64_t room = entries;
        taken[seed] = true;
        order[placed++] = seed;
        for (int64_t next = first; next < placed && room > 0; next++)
            for (int64_t entry = csr->row_offsets[order[next]];
                 entry < csr->row_offsets[order[next] + 1] && room > 0; entry++) {
                const int32_t row = csr->column_indices[entry];
                if (taken[row])
                    continue;
                taken[row] = true;
                order[placed++] = row;
                room -= csr->row_offsets[row + 1] - csr->row_offsets[row];
            }
        qsort(order + first, (size_t)(placed - first), sizeof *order, compare_rows);
    }
}

/* Entries whose mirror image comes more than REUSE_ENTRIES earlier. `start` is scratch. */
static int64_t count_misses(const mps_csr *csr, const int32_t *order, int32_t *start) {
    int64_t passed = 0;
    for (int64_t k = 0; k < csr->rows; k++) {
        start[order[k]] = (int32_t)passed;
        passed += csr->row_offsets[order[k] + 1] - csr->row_offsets[order[k]];
    }
    int64_t misses = 0;
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++)
            misses += start[row] - start[csr->column_indices[entry]] > REUSE_ENTRIES;
    return misses;
}

/* Replaces `order`, which has `misses`, by any order of clusters that has clearly fewer. */
static void try_clusters(const mps_csr *csr, int64_t misses, int32_t *order, int32_t *trial,
                         int32_t *scratch) {
    /* Large clusters have the least surface, but serve only if the caller's order is good in each.
     */
    static const int64_t sizes[] = {4 * (int64_t)REUSE_ENTRIES, REUSE_ENTRIES};
    for (int k = 0; k < 2 && misses > csr->entries / TOLERATED_SHARE; k++) {
        memset(scratch, 0, (size_t)csr->rows * sizeof *scratch);
        grow_clusters(csr, sizes[k], scratch, trial);
        const int64_t left = count_misses(csr, trial, scratch);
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
    for (int32_t row = 0; row < csr->rows; row++)
        (*order)[row] = row;
    try_clusters(csr, count_misses(csr, *order, scratch), *order, scratch + csr->rows, scratch);
    mps_memory_free(context, scratch);
    return MPS_SUCCESS;
}
