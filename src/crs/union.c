/* Unites patterns by a balanced tree of two-way merges, in which equal patterns cost one memcmp.
 *
 * Where the patterns overlap, each level of the tree is a fraction of the one below, and the work
 * is linear in the input. Disjoint patterns take the log(count) passes that sorting them needs.
 * Nothing is sized by the number of columns. */
#include "crs/union.h"
#include <string.h>

/* A node of the tree: one of the caller's patterns, or the result of a merge. */
typedef struct {
    mps_csr csr;
    bool is_owned;
} node;

static bool same_bytes(const void *a, const void *b, size_t bytes) {
    return a == b || bytes == 0 || memcmp(a, b, bytes) == 0;
}

bool mps_csr_equal(const mps_csr *a, const mps_csr *b) {
    return a->entries == b->entries &&
           same_bytes(a->row_offsets, b->row_offsets, (size_t)a->rows * sizeof(int64_t)) &&
           same_bytes(a->column_indices, b->column_indices, (size_t)a->entries * sizeof(int32_t));
}

/* Merges row `row` of two patterns into `columns`, or only counts if that is NULL. */
static int64_t merge_rows(const mps_csr *a, const mps_csr *b, int64_t row, int32_t *columns) {
    int64_t i = a->row_offsets[row];
    int64_t j = b->row_offsets[row];
    int64_t count = 0;
    while (i < a->row_offsets[row + 1] || j < b->row_offsets[row + 1]) {
        const int32_t from_a = i < a->row_offsets[row + 1] ? a->column_indices[i] : INT32_MAX;
        const int32_t from_b = j < b->row_offsets[row + 1] ? b->column_indices[j] : INT32_MAX;
        i += from_a <= from_b;
        j += from_b <= from_a;
        if (columns)
            columns[count] = (int32_t)mps_min(from_a, from_b);
        count++;
    }
    return count;
}

static mps_status merge(mps_context *context, const mps_csr *a, const mps_csr *b, node *both) {
    *both = (node){{.rows = a->rows, .columns = a->columns}, .is_owned = true};
    for (int64_t row = 0; row < a->rows; row++)
        both->csr.entries += merge_rows(a, b, row, NULL);
    if (both->csr.entries > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "the union of the patterns has %" PRId64
                        " entries or more; the limit is %d",
                        both->csr.entries, MPS_MAX_COUNT);
    int64_t *offsets = NULL;
    int32_t *columns = NULL;
    MPS_TRY(mps_csr_allocate(context, &both->csr, &offsets, &columns));
    for (int64_t row = 0; row < a->rows; row++)
        offsets[row + 1] = offsets[row] + merge_rows(a, b, row, columns + offsets[row]);
    return MPS_SUCCESS;
}

static void release(mps_context *context, node *done) {
    if (done->is_owned)
        mps_csr_free(context, &done->csr);
}

static mps_status unite(mps_context *context, const mps_csr *parts, int64_t count, node *all) {
    if (count == 1) {
        *all = (node){parts[0], .is_owned = false};
        return MPS_SUCCESS;
    }
    node left = {0};
    node right = {0};
    mps_status status = unite(context, parts, count / 2, &left);
    if (status == MPS_SUCCESS)
        status = unite(context, parts + count / 2, count - count / 2, &right);
    if (status == MPS_SUCCESS && mps_csr_equal(&left.csr, &right.csr)) {
        *all = left;
        left.is_owned = false;
    } else if (status == MPS_SUCCESS) {
        status = merge(context, &left.csr, &right.csr, all);
    }
    release(context, &right);
    release(context, &left);
    return status;
}

mps_status mps_csr_unite(mps_context *context, const mps_csr *parts, int64_t count,
                         mps_graph **graph) {
    node all = {0};
    MPS_TRY(unite(context, parts, count, &all));
    if (!all.is_owned) {
        int64_t *offsets = NULL;
        int32_t *columns = NULL;
        MPS_TRY(mps_csr_allocate(context, &all.csr, &offsets, &columns));
        memcpy(offsets, parts->row_offsets, (size_t)(parts->rows + 1) * sizeof *offsets);
        memcpy(columns, parts->column_indices, (size_t)parts->entries * sizeof *columns);
    }
    return mps_graph_adopt(context, all.csr, graph);
}

void mps_csr_locate(const mps_csr *whole, const mps_csr *part, int32_t *places) {
    for (int64_t row = 0; row < part->rows; row++) {
        int64_t place = whole->row_offsets[row];
        for (int64_t entry = part->row_offsets[row]; entry < part->row_offsets[row + 1]; entry++) {
            const int32_t column = part->column_indices[entry];
            if (place < whole->row_offsets[row] || place >= whole->row_offsets[row + 1] ||
                whole->column_indices[place] != column)
                place = mps_csr_find(whole, row, column);
            places[entry] = (int32_t)place++;
        }
    }
}

mps_status mps_fail_outside(mps_context *context, int64_t row, int64_t column) {
    return MPS_FAIL(context, MPS_ERROR_PATTERN,
                    "row %" PRId64 ", column %" PRId64 " (counted from 0) is outside the pattern",
                    row, column);
}

mps_status mps_csr_locate_checked(mps_context *context, const mps_csr *whole, const mps_csr *part,
                                  int32_t *places) {
    mps_csr_locate(whole, part, places);
    for (int64_t entry = 0; entry < part->entries; entry++)
        if (places[entry] < 0)
            return mps_fail_outside(context, mps_csr_row_of(part, entry),
                                    part->column_indices[entry]);
    return MPS_SUCCESS;
}
