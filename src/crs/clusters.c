/* Orders the rows so that a mirrored entry's value is still in the cache when its turn comes.
 *
 * The caller's order often does that already. Where it does not, as on a large 3-D mesh or one that
 * is numbered at random, the rows are gathered into compact clusters by breadth-first search, and
 * only the entries that join two clusters are read from memory twice. */
#include "crs/clusters.h"
#include "crs/values.h"
#include <stdlib.h>

enum {
    /* How much of a full tile may pass between the two reads of a value. */
    REUSE_BYTES = 16 << 20,
    REUSE_ENTRIES = 2 * REUSE_BYTES / MPS_TILE_BYTES
};

static int compare_rows(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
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

static void keep_order(int64_t rows, int32_t *order) {
    for (int32_t row = 0; row < rows; row++)
        order[row] = row;
}

mps_status mps_cluster_rows(mps_context *context, const mps_csr *csr, int32_t **order) {
    int32_t *scratch = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "row order", MPS_SPACE_HOST, csr->rows, order));
    MPS_TRY(MPS_ALLOCATE(context, "row order", MPS_SPACE_HOST, csr->rows, &scratch));
    keep_order(csr->rows, *order);
    const int64_t misses = count_misses(csr, *order, scratch);
    const char *forced = getenv("TUNE_CLUSTER");
    if (forced ? atoi(forced) > 0 : misses > csr->entries / 16) {
        for (int64_t row = 0; row < csr->rows; row++)
            scratch[row] = false;
        grow_clusters(csr, forced ? atoi(forced) : REUSE_ENTRIES / 2, scratch, *order);
        if (!forced && 4 * count_misses(csr, *order, scratch) > 3 * misses)
            keep_order(csr->rows, *order);
    }
    mps_memory_free(context, scratch);
    return MPS_SUCCESS;
}
