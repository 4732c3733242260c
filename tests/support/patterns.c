/* Builds lists of triplets, and graphs from them. */
#include "support/patterns.h"
#include <stdlib.h>

void add_triplet(triplets *pattern, int64_t row, int64_t column) {
    if (pattern->count == pattern->capacity) {
        pattern->capacity = 2 * pattern->capacity + 16;
        place *grown = realloc(pattern->at, (size_t)pattern->capacity * sizeof *grown);
        if (!grown)
            abort();
        pattern->at = grown;
    }
    pattern->at[pattern->count++] = (place){(int32_t)row, (int32_t)column};
}

void free_triplets(triplets *pattern) {
    free(pattern->at);
    *pattern = (triplets){0};
}

static int compare_places(const void *first, const void *second) {
    const place *a = first;
    const place *b = second;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

void tidy_triplets(triplets *pattern) {
    if (pattern->count == 0)
        return;
    qsort(pattern->at, (size_t)pattern->count, sizeof *pattern->at, compare_places);
    int64_t kept = 1;
    for (int64_t k = 1; k < pattern->count; k++)
        if (compare_places(&pattern->at[k], &pattern->at[kept - 1]) != 0)
            pattern->at[kept++] = pattern->at[k];
    pattern->count = kept;
}

triplets random_triplets(random_stream *stream, int64_t rows, int64_t columns, int64_t count) {
    triplets pattern = {.rows = rows, .columns = columns};
    for (int64_t k = 0; k < count && rows > 0 && columns > 0; k++) {
        const int64_t row = random_integer(stream, 0, rows - 1);
        add_triplet(&pattern, row, random_integer(stream, 0, columns - 1));
    }
    return pattern;
}

triplets full_triplets(int64_t rows, int64_t columns) {
    triplets pattern = {.rows = rows, .columns = columns};
    for (int64_t k = 0; k < rows * columns; k++)
        add_triplet(&pattern, k / columns, k % columns);
    return pattern;
}

triplets cube_triplets(int side) {
    const int nodes = side * side * side;
    triplets pattern = {.rows = nodes, .columns = nodes};
    for (int node = 0; node < nodes; node++)
        for (int step = 0; step < 27; step++) {
            const int i = node / (side * side) + step / 9 - 1;
            const int j = node / side % side + step / 3 % 3 - 1;
            const int k = node % side + step % 3 - 1;
            if (i >= 0 && i < side && j >= 0 && j < side && k >= 0 && k < side)
                add_triplet(&pattern, node, (i * side + j) * side + k);
        }
    return pattern;
}

mps_graph *graph_of(const triplets *pattern) {
    int32_t *rows = calloc(2 * (size_t)pattern->count + 1, sizeof *rows);
    int32_t *columns = rows + pattern->count;
    for (int64_t k = 0; k < pattern->count; k++) {
        rows[k] = pattern->at[k].row;
        columns[k] = pattern->at[k].column;
    }
    const mps_pattern arrays = {.rows = pattern->rows,
                                .columns = pattern->columns,
                                .inputs = pattern->count,
                                .row_indices = rows,
                                .column_indices = columns};
    mps_graph *graph = NULL;
    const mps_status created = mps_graph_create(context, &arrays, &graph);
    free(rows);
    OK(created);
    return graph;
}
