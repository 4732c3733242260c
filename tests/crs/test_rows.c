/* The calls that a distributed layer is built from. tests/mpi runs them at large. */
#include "support/data.h"
#include <mpsparse/distribution.h>
#include <stdlib.h>
#include <string.h>

static void a_part_takes_its_values_out_of_a_longer_array(void) {
    const int32_t rows[] = {1, 0, 1}, columns[] = {0, 1, 0}, places[] = {0, 2, 4};
    const mps_pattern pattern = {2, 2, 3, .row_indices = rows, .column_indices = columns};
    const double values[] = {1, 10, 100, 1000, 10000};
    const mps_view all = mps_view_of_array(MPS_FLOAT64, values, 5, 1);
    mps_graph *graph = NULL;
    mps_crs *matrix = NULL;
    FAILS(mps_graph_create_part(context, &pattern, places, 4, &graph), MPS_ERROR_ARGUMENT,
          "places[2] is 4");
    FAILS(mps_graph_create_part(context, &pattern, rows, 5, &graph), MPS_ERROR_ARGUMENT,
          "must increase");
    OK(mps_graph_create_part(context, &pattern, places, 5, &graph));
    OK(mps_crs_create(graph, 1, NULL, &matrix));
    OK(mps_crs_set_values(matrix, &all));
    double entries[2] = {0};
    const mps_view stored = mps_view_of_array(MPS_FLOAT64, entries, 2, 1);
    OK(mps_crs_get_members(matrix, 0, &stored));
    CHECK(entries[0] == 100 && entries[1] == 10001);
    int32_t listed[2][5];
    const int32_t expected[2][5] = {{1, -1, 0, -1, 1}, {0, -1, 1, -1, 0}};
    OK(mps_crs_get_inputs(matrix, listed[0], listed[1]));
    CHECK(memcmp(listed, expected, sizeof listed) == 0);
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
}

static void a_row_map_gathers_and_joins_repeated_rows(void) {
    const int32_t list[] = {2, 0, 2};
    const mps_complex128 first[] = {{1, 0}, {2, 0}, {3, 0}}, joined[] = {{2, 0}, {2, 0}, {9, 0}};
    mps_vector x = vector_of(MPS_FLOAT32, 3, 1, 1, first),
               y = vector_of(MPS_FLOAT32, 3, 1, 1, first);
    mps_row_map *map = NULL;
    FAILS(mps_row_map_create(context, 2, 3, list, &map), MPS_ERROR_ARGUMENT, "list[0] is 2");
    OK(mps_row_map_create(context, 3, 3, list, &map));
    FAILS(mps_row_map_gather(map, &x, &x), MPS_ERROR_ARGUMENT, "overlaps");
    OK(mps_row_map_gather(map, &x, &y));
    OK(mps_row_map_scatter(map, MPS_JOIN_SUM, &y, &x));
    OK(mps_row_map_scatter(map, MPS_JOIN_MAX, &y, &x));
    mps_complex128 *got = read_view(&x.view);
    CHECK(all_close(got, joined, 3, 0));
    free(got);
    mps_row_map_destroy(map);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
}

const test_case test_cases[] = {TEST_CASE(a_part_takes_its_values_out_of_a_longer_array),
                                TEST_CASE(a_row_map_gathers_and_joins_repeated_rows), TEST_END};
