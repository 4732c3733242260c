/* Checks the caller's index arrays, sorts them and merges duplicates. */
#include "crs/pattern.h"
#include <stdlib.h>
#include <string.h>

/* Insertion sort beats qsort up to about this many keys. */
enum {
    SHORT_ROW = 48
};

static int64_t index_at(const void *indices, mps_index_width width, int64_t k) {
    return width == MPS_INDEX_64 ? ((const int64_t *)indices)[k] : ((const int32_t *)indices)[k];
}

static int64_t offset_of(const mps_pattern *pattern, int64_t row) {
    return index_at(pattern->row_offsets, pattern->row_width, row) - pattern->base;
}

static int64_t row_of(const mps_pattern *pattern, int64_t input) {
    return index_at(pattern->row_indices, pattern->row_width, input) - pattern->base;
}

static int64_t column_of(const mps_pattern *pattern, int64_t input) {
    return index_at(pattern->column_indices, pattern->column_width, input) - pattern->base;
}

static mps_status check_count(mps_context *context, const char *name, int64_t count) {
    if (count >= 0 && count <= MPS_MAX_COUNT)
        return MPS_SUCCESS;
    return MPS_FAIL(context, count < 0 ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                    "the pattern has %" PRId64 " %s; expected 0 to %d", count, name, MPS_MAX_COUNT);
}

static mps_status check_offsets(mps_context *context, const mps_pattern *pattern) {
    int64_t previous = index_at(pattern->row_offsets, pattern->row_width, 0);
    if (previous != pattern->base)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "row_offsets[0] is %" PRId64 ", but indices start at %d", previous,
                        pattern->base);
    for (int64_t row = 1; row <= pattern->rows; row++) {
        const int64_t offset = index_at(pattern->row_offsets, pattern->row_width, row);
        if (offset < previous)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "row_offsets[%" PRId64 "] decreases from %" PRId64 " to %" PRId64, row,
                            previous, offset);
        previous = offset;
    }
    if (previous - pattern->base != pattern->inputs)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "row_offsets[%" PRId64 "] is %" PRId64 ", but there are %" PRId64
                        " column indices",
                        pattern->rows, previous, pattern->inputs);
    return MPS_SUCCESS;
}

static mps_status check_indices(mps_context *context, const mps_pattern *pattern, const char *axis,
                                const void *indices, mps_index_width width, int64_t extent) {
    if (!indices && pattern->inputs > 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s_indices is NULL", axis);
    for (int64_t input = 0; input < pattern->inputs; input++) {
        const int64_t index = index_at(indices, width, input);
        if (index < pattern->base || index >= extent + pattern->base)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "%s_indices[%" PRId64 "] is %" PRId64 ", out of range for %" PRId64
                            " %ss numbered from %d",
                            axis, input, index, extent, axis, pattern->base);
    }
    return MPS_SUCCESS;
}

static mps_status check_pattern(mps_context *context, const mps_pattern *pattern) {
    MPS_TRY(check_count(context, "rows", pattern->rows));
    MPS_TRY(check_count(context, "columns", pattern->columns));
    MPS_TRY(check_count(context, "inputs", pattern->inputs));
    if (pattern->base != 0 && pattern->base != 1)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "base is %d; expected 0 or 1", pattern->base);
    if ((unsigned)pattern->row_width > MPS_INDEX_64 ||
        (unsigned)pattern->column_width > MPS_INDEX_64)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "an index width must be MPS_INDEX_32 or MPS_INDEX_64");
    if (pattern->row_offsets ? pattern->row_indices != NULL
                             : !pattern->row_indices && pattern->inputs > 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the pattern needs row_offsets or row_indices, and not both");
    MPS_TRY(pattern->row_offsets ? check_offsets(context, pattern)
                                 : check_indices(context, pattern, "row", pattern->row_indices,
                                                 pattern->row_width, pattern->rows));
    return check_indices(context, pattern, "column", pattern->column_indices, pattern->column_width,
                         pattern->columns);
}

bool mps_pattern_find_stray(const mps_pattern *pattern, int64_t place[2]) {
    if (!pattern->row_indices || !pattern->column_indices || pattern->inputs > MPS_MAX_COUNT ||
        (unsigned)pattern->base > 1 ||
        (unsigned)(pattern->row_width | pattern->column_width) > MPS_INDEX_64)
        return false;
    for (int64_t input = 0; input < pattern->inputs; input++) {
        place[0] = row_of(pattern, input);
        place[1] = column_of(pattern, input);
        if (place[0] < 0 || place[0] >= pattern->rows || place[1] < 0 ||
            place[1] >= pattern->columns)
            return true;
    }
    return false;
}

/* Where each row's inputs start once they are grouped by row. `offsets` comes zeroed. */
static void count_rows(const mps_pattern *pattern, int64_t *offsets) {
    if (pattern->row_offsets) {
        for (int64_t row = 0; row <= pattern->rows; row++)
            offsets[row] = offset_of(pattern, row);
        return;
    }
    for (int64_t input = 0; input < pattern->inputs; input++)
        offsets[row_of(pattern, input) + 1]++;
    for (int64_t row = 0; row < pattern->rows; row++)
        offsets[row + 1] += offsets[row];
}

static bool inputs_are_entries(const mps_pattern *pattern, const int64_t *offsets) {
    for (int64_t row = 0; row < pattern->rows; row++)
        for (int64_t input = offsets[row]; input < offsets[row + 1]; input++)
            if ((pattern->row_indices && row_of(pattern, input) != row) ||
                (input > offsets[row] &&
                 column_of(pattern, input - 1) >= column_of(pattern, input)))
                return false;
    return true;
}

/* A key sorts by column and then by input, so duplicates are summed in the caller's order. */
static int64_t key_of(const mps_pattern *pattern, int64_t input) {
    return column_of(pattern, input) << 32 | input;
}

static int compare_keys(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

void mps_sort_keys(int64_t *keys, int64_t count) {
    int64_t next = 1;
    while (next < count && keys[next - 1] < keys[next])
        next++;
    if (next < count && count > SHORT_ROW) {
        qsort(keys, (size_t)count, sizeof *keys, compare_keys);
        return;
    }
    for (; next < count; next++) {
        const int64_t key = keys[next];
        int64_t place = next;
        for (; place > 0 && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* Fills `keys` row by row in sorted order, and returns how many are distinct entries. */
static int64_t sort_inputs(const mps_pattern *pattern, int64_t *offsets, int64_t *keys) {
    for (int64_t input = 0; input < pattern->inputs; input++)
        keys[pattern->row_indices ? offsets[row_of(pattern, input)]++ : input] =
            key_of(pattern, input);
    if (pattern->row_indices) { /* each offset has advanced to the next row's */
        for (int64_t row = pattern->rows; row > 0; row--)
            offsets[row] = offsets[row - 1];
        offsets[0] = 0;
    }
    int64_t entries = 0;
    for (int64_t row = 0; row < pattern->rows; row++) {
        mps_sort_keys(keys + offsets[row], offsets[row + 1] - offsets[row]);
        for (int64_t k = offsets[row]; k < offsets[row + 1]; k++)
            entries += k == offsets[row] || keys[k] >> 32 != keys[k - 1] >> 32;
    }
    return entries;
}

/* The host arrays of a graph in the making. */
typedef struct {
    int64_t entries;
    int64_t *offsets, *keys;
    int32_t *columns, *source_offsets, *source_list;
} draft;

/* Turns sorted keys into columns and sources, and the offsets of inputs into those of entries. */
static void merge_duplicates(const mps_pattern *pattern, draft *made) {
    int64_t entry = 0;
    int64_t k = 0;
    for (int64_t row = 0; row < pattern->rows; row++) {
        for (const int64_t begin = k; k < made->offsets[row + 1]; k++) {
            made->source_list[k] = (int32_t)(made->keys[k] & INT32_MAX);
            if (k > begin && made->keys[k] >> 32 == made->keys[k - 1] >> 32)
                continue;
            if (made->source_offsets)
                made->source_offsets[entry] = (int32_t)k;
            made->columns[entry++] = (int32_t)(made->keys[k] >> 32);
        }
        made->offsets[row + 1] = entry;
    }
    if (made->source_offsets)
        made->source_offsets[entry] = (int32_t)k;
}

static mps_status fill_draft(mps_context *context, const mps_pattern *pattern, draft *made) {
    const mps_space host = MPS_SPACE_HOST;
    MPS_TRY(MPS_ALLOCATE_ZEROED(context, "row offsets", host, pattern->rows + 1, &made->offsets));
    count_rows(pattern, made->offsets);
    made->entries = pattern->inputs;
    if (!inputs_are_entries(pattern, made->offsets)) {
        MPS_TRY(MPS_ALLOCATE(context, "sort keys", host, pattern->inputs, &made->keys));
        made->entries = sort_inputs(pattern, made->offsets, made->keys);
    }
    MPS_TRY(MPS_ALLOCATE(context, "column indices", host, made->entries, &made->columns));
    if (!made->keys) {
        for (int64_t entry = 0; entry < made->entries; entry++)
            made->columns[entry] = (int32_t)column_of(pattern, entry);
        return MPS_SUCCESS;
    }
    MPS_TRY(MPS_ALLOCATE(context, "input map", host, pattern->inputs, &made->source_list));
    if (made->entries < pattern->inputs)
        MPS_TRY(MPS_ALLOCATE(context, "input map", host, made->entries + 1, &made->source_offsets));
    merge_duplicates(pattern, made);
    return MPS_SUCCESS;
}

mps_status mps_pattern_sort(mps_context *context, const mps_pattern *pattern, mps_sorted *sorted) {
    MPS_TRY(check_pattern(context, pattern));
    draft made = {0};
    const mps_status status = fill_draft(context, pattern, &made);
    mps_memory_free(context, made.keys);
    *sorted =
        (mps_sorted){{pattern->rows, pattern->columns, made.entries, made.offsets, made.columns},
                     {made.source_offsets, made.source_list}};
    if (status != MPS_SUCCESS)
        mps_sorted_free(context, sorted);
    return status;
}

void mps_sorted_free(mps_context *context, mps_sorted *sorted) {
    mps_memory_free(context, (void *)sorted->sources.offsets);
    mps_memory_free(context, (void *)sorted->sources.list);
    sorted->sources = (mps_sources){0};
    mps_csr_free(context, &sorted->csr);
}

static bool same_indices(const void *a, const void *b, mps_index_width width, int64_t count) {
    const size_t size = width == MPS_INDEX_64 ? sizeof(int64_t) : sizeof(int32_t);
    return a == b || (a && b && memcmp(a, b, (size_t)count * size) == 0);
}

bool mps_pattern_repeats(const mps_pattern *valid, const mps_pattern *other) {
    return valid->rows == other->rows && valid->columns == other->columns &&
           valid->inputs == other->inputs && valid->base == other->base &&
           valid->row_width == other->row_width && valid->column_width == other->column_width &&
           same_indices(valid->row_offsets, other->row_offsets, valid->row_width,
                        valid->rows + 1) &&
           same_indices(valid->row_indices, other->row_indices, valid->row_width, valid->inputs) &&
           same_indices(valid->column_indices, other->column_indices, valid->column_width,
                        valid->inputs);
}
