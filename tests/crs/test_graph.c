/* Graphs from CSR arrays and triplets, and the refusal of malformed ones. */
#include "support/matrices.h"
#include <stdlib.h>
#include <string.h>

static void *indices_of(const int64_t *values, int64_t count, mps_index_width width, int base) {
    void *indices = calloc((size_t)count + 1, sizeof(int64_t));
    for (int64_t k = 0; k < count; k++)
        if (width == MPS_INDEX_64)
            ((int64_t *)indices)[k] = values[k] + base;
        else
            ((int32_t *)indices)[k] = (int32_t)values[k] + base;
    return indices;
}

/* The triplets in one of 8 encodings. For CSR, they must be grouped by increasing row. */
static mps_graph *graph_in_encoding(const triplets *pattern, bool as_csr, int encoding) {
    const int64_t row_items = as_csr ? pattern->rows + 1 : pattern->count;
    int64_t *rows = calloc((size_t)(row_items + pattern->count) + 1, sizeof *rows);
    int64_t *columns = rows + row_items;
    for (int64_t k = 0; k < pattern->count; k++) {
        columns[k] = pattern->at[k].column;
        if (!as_csr)
            rows[k] = pattern->at[k].row;
        for (int64_t row = pattern->at[k].row + 1; as_csr && row <= pattern->rows; row++)
            rows[row]++;
    }
    mps_pattern arrays = {.rows = pattern->rows,
                          .columns = pattern->columns,
                          .inputs = pattern->count,
                          .row_width = (mps_index_width)(encoding & 1),
                          .column_width = (mps_index_width)(encoding >> 1 & 1),
                          .base = encoding >> 2 & 1};
    void *row_array = indices_of(rows, row_items, arrays.row_width, arrays.base);
    void *column_array = indices_of(columns, pattern->count, arrays.column_width, arrays.base);
    *(as_csr ? &arrays.row_offsets : &arrays.row_indices) = row_array;
    arrays.column_indices = column_array;
    mps_graph *graph = NULL;
    const mps_status created = mps_graph_create(context, &arrays, &graph);
    free(rows);
    free(row_array);
    free(column_array);
    OK(created);
    return graph;
}

/* Input k has the value k + 1, so a dense table of their sums tells both pattern and values. */
static void check_against_dense_table(mps_graph *graph, const triplets *pattern) {
    const int64_t cells = pattern->rows * pattern->columns;
    double *table = calloc((size_t)(cells + 2 * pattern->count) + 1, sizeof *table);
    double *inputs = table + cells;
    double *sums = inputs + pattern->count;
    for (int64_t k = 0; k < pattern->count; k++) {
        inputs[k] = (double)k + 1;
        table[pattern->at[k].row * pattern->columns + pattern->at[k].column] += inputs[k];
    }
    const mps_csr csr = mps_graph_get_csr(graph, MPS_SPACE_HOST);
    REQUIRE(csr.rows == pattern->rows && csr.columns == pattern->columns);
    int64_t entry = 0;
    for (int64_t row = 0; row < pattern->rows; row++) {
        REQUIRE(csr.row_offsets[row] == entry);
        for (int64_t column = 0; column < pattern->columns; column++) {
            const double sum = table[row * pattern->columns + column];
            REQUIRE(mps_csr_find(&csr, row, column) == (sum > 0 ? entry : -1));
            if (sum > 0)
                sums[entry++] = sum;
        }
    }
    REQUIRE(csr.entries == entry && csr.row_offsets[csr.rows] == entry);
    REQUIRE(mps_graph_inputs(graph) == pattern->count);

    mps_crs *matrix = NULL;
    const mps_view values = view_of_reals(inputs, pattern->count, 1);
    OK(mps_crs_create(graph, 1, NULL, &matrix));
    OK(mps_crs_set_values(matrix, &values));
    CHECK(values_equal(matrix, sums));
    mps_crs_destroy(matrix);
    free(table);
}

static int compare_rows(const void *a, const void *b) {
    return ((const place *)a)->row - ((const place *)b)->row;
}

static void every_encoding_gives_the_sorted_pattern_with_duplicates_summed(void) {
    random_stream stream = {1};
    for (int turn = 0; turn < 192; turn++) {
        const int64_t rows = random_integer(&stream, 0, 9);
        const int64_t columns = random_integer(&stream, 0, turn % 5 ? 9 : 400);
        triplets pattern =
            random_triplets(&stream, rows, columns, random_integer(&stream, 0, 3 * columns));
        const bool as_csr = turn & 8;
        if (turn % 3 == 0)
            tidy_triplets(&pattern);
        else if (as_csr && pattern.count > 0)
            qsort(pattern.at, (size_t)pattern.count, sizeof *pattern.at, compare_rows);
        describe_case("turn %d", turn);
        mps_graph *graph = graph_in_encoding(&pattern, as_csr, turn);
        check_against_dense_table(graph, &pattern);
        mps_graph_destroy(graph);
        free_triplets(&pattern);
    }
}

/* The columns alone look sorted, but the rows are not. */
static void triplets_out_of_row_order_are_sorted(void) {
    static place places[] = {{1, 0}, {0, 1}, {1, 2}, {0, 3}};
    mps_graph *graph = graph_of(&TRIPLETS(2, 4, places));
    check_against_dense_table(graph, &TRIPLETS(2, 4, places));
    mps_graph_destroy(graph);
}

static void the_widest_pattern_keeps_its_last_column(void) {
    const int64_t offsets[] = {1, 3};
    const int32_t columns[] = {MPS_MAX_COUNT, 1};
    const mps_pattern pattern = {1,       MPS_MAX_COUNT, 2,        offsets, NULL,
                                 columns, MPS_INDEX_64,  .base = 1};
    mps_graph *graph = NULL;
    OK(mps_graph_create(context, &pattern, &graph));
    const mps_csr csr = mps_graph_get_csr(graph, MPS_SPACE_HOST);
    CHECK(csr.column_indices[0] == 0 && csr.column_indices[1] == MPS_MAX_COUNT - 1);
    CHECK(mps_csr_find(&csr, 0, MPS_MAX_COUNT - 1) == 1);
    CHECK(mps_csr_find(&csr, -1, 0) == -1 && mps_csr_find(&csr, 1, 0) == -1);
    CHECK(mps_csr_find(&csr, 0, -1) == -1 && mps_csr_find(&csr, 0, (int64_t)1 << 32) == -1);
    mps_graph_destroy(graph);
}

static void the_device_has_the_same_arrays(void) {
    triplets pattern = cube_triplets(2);
    mps_graph *graph = graph_of(&pattern);
    const mps_csr host = mps_graph_get_csr(graph, MPS_SPACE_HOST);
    const mps_csr device = mps_graph_get_csr(graph, MPS_SPACE_DEFAULT);
    int64_t offsets[9];
    int32_t columns[64];
    REQUIRE(device.rows == 8 && device.columns == 8 && device.entries == 64);
    OK(mps_memory_copy(context, offsets, MPS_SPACE_HOST, device.row_offsets, MPS_SPACE_DEFAULT,
                       sizeof offsets));
    OK(mps_memory_copy(context, columns, MPS_SPACE_HOST, device.column_indices, MPS_SPACE_DEFAULT,
                       sizeof columns));
    CHECK(memcmp(offsets, host.row_offsets, sizeof offsets) == 0);
    CHECK(memcmp(columns, host.column_indices, sizeof columns) == 0);
    mps_graph_destroy(graph);
    free_triplets(&pattern);
}

static void a_graph_lives_until_its_last_reference(void) {
    static place places[] = {{0, 0}};
    mps_graph *graph = graph_of(&TRIPLETS(1, 1, places));
    const int64_t blocks = live_blocks();
    CHECK(mps_graph_retain(graph) == graph);
    mps_graph_destroy(graph);
    CHECK(live_blocks() == blocks);
    mps_graph_destroy(graph);
    CHECK(live_blocks() == 0);
    mps_graph_destroy(NULL);
}

static void check_refused(mps_pattern pattern, mps_status status, const char *words) {
    describe_case("expecting \"%s\"", words);
    mps_graph *graph = (mps_graph *)&pattern;
    FAILS(mps_graph_create(context, &pattern, &graph), status, words);
    CHECK(graph == NULL);
    CHECK(mps_memory_get_usage(context, MPS_SPACE_HOST).allocations == 0);
}

/* 2 x 3 with three inputs. */
static mps_pattern csr_of(const int32_t *offsets, const int32_t *columns, int base) {
    return (mps_pattern){2, 3, 3, offsets, NULL, columns, .base = base};
}

static const int32_t good_offsets[] = {0, 2, 3};
static const int32_t good_columns[] = {0, 2, 1};

static void bad_row_offsets_are_named(void) {
    check_refused(csr_of((int32_t[]){0, 4, 3}, good_columns, 0), MPS_ERROR_ARGUMENT,
                  "row_offsets[2] decreases from 4 to 3");
    check_refused(csr_of((int32_t[]){0, -1, 3}, good_columns, 0), MPS_ERROR_ARGUMENT,
                  "row_offsets[1] decreases");
    check_refused(csr_of((int32_t[]){1, 2, 3}, good_columns, 0), MPS_ERROR_ARGUMENT,
                  "row_offsets[0] is 1");
    check_refused(csr_of(good_offsets, good_columns, 1), MPS_ERROR_ARGUMENT, "row_offsets[0] is 0");
    check_refused(csr_of((int32_t[]){0, 2, 4}, good_columns, 0), MPS_ERROR_SHAPE,
                  "row_offsets[2] is 4");
    check_refused(csr_of((int32_t[]){0, 2, 2}, good_columns, 0), MPS_ERROR_SHAPE,
                  "row_offsets[2] is 2");
}

static void indices_out_of_range_are_named(void) {
    check_refused(csr_of(good_offsets, (int32_t[]){0, 3, 1}, 0), MPS_ERROR_ARGUMENT,
                  "column_indices[1] is 3");
    check_refused(csr_of(good_offsets, (int32_t[]){0, 2, -1}, 0), MPS_ERROR_ARGUMENT,
                  "column_indices[2] is -1");
    check_refused(csr_of((int32_t[]){1, 3, 4}, good_columns, 1), MPS_ERROR_ARGUMENT,
                  "column_indices[0] is 0");
    check_refused((mps_pattern){2, 3, 3, NULL, good_columns, good_columns, .base = 0},
                  MPS_ERROR_ARGUMENT, "row_indices[1] is 2");
    /* These would be in range if they were cut to 32 bits. */
    const int64_t wide[] = {0, ((int64_t)1 << 32) + 1, INT64_MIN};
    check_refused((mps_pattern){2, 3, 3, good_offsets, NULL, wide, .column_width = MPS_INDEX_64},
                  MPS_ERROR_ARGUMENT, "column_indices[1] is 4294967297");
    check_refused((mps_pattern){2, 3, 3, NULL, wide, good_columns, .row_width = MPS_INDEX_64},
                  MPS_ERROR_ARGUMENT, "row_indices[1] is 4294967297");
}

static void sizes_past_the_limit_are_refused_before_any_array_is_read(void) {
    const int64_t too_many = (int64_t)MPS_MAX_COUNT + 1;
    check_refused((mps_pattern){.rows = too_many}, MPS_ERROR_LIMIT, "2147483648 rows");
    check_refused((mps_pattern){.columns = INT64_MAX}, MPS_ERROR_LIMIT, "columns");
    check_refused((mps_pattern){.inputs = too_many}, MPS_ERROR_LIMIT, "2147483648 inputs");
    check_refused((mps_pattern){.rows = -1}, MPS_ERROR_ARGUMENT, "-1 rows");
}

static void incomplete_descriptions_are_named(void) {
    check_refused(csr_of(good_offsets, NULL, 0), MPS_ERROR_ARGUMENT, "column_indices is NULL");
    check_refused(csr_of(NULL, good_columns, 0), MPS_ERROR_ARGUMENT, "row_offsets or row_indices");
    check_refused(csr_of(good_offsets, good_columns, 2), MPS_ERROR_ARGUMENT, "base is 2");
    check_refused((mps_pattern){2, 3, 3, good_offsets, good_offsets, good_columns, .base = 0},
                  MPS_ERROR_ARGUMENT, "not both");
    check_refused((mps_pattern){.row_width = (mps_index_width)8}, MPS_ERROR_ARGUMENT, "width");
    mps_graph *graph = NULL;
    FAILS(mps_graph_create(context, NULL, &graph), MPS_ERROR_ARGUMENT, "pattern");
    FAILS(mps_graph_create(context, &(mps_pattern){0}, NULL), MPS_ERROR_ARGUMENT, "graph");
    CHECK(mps_graph_create(NULL, &(mps_pattern){0}, &graph) == MPS_ERROR_ARGUMENT);
}

const test_case test_cases[] = {
    TEST_CASE(every_encoding_gives_the_sorted_pattern_with_duplicates_summed),
    TEST_CASE(triplets_out_of_row_order_are_sorted),
    TEST_CASE(the_widest_pattern_keeps_its_last_column),
    TEST_CASE(the_device_has_the_same_arrays),
    TEST_CASE(a_graph_lives_until_its_last_reference),
    TEST_CASE(bad_row_offsets_are_named),
    TEST_CASE(indices_out_of_range_are_named),
    TEST_CASE(sizes_past_the_limit_are_refused_before_any_array_is_read),
    TEST_CASE(incomplete_descriptions_are_named),
    TEST_END,
};
