/* The deep copy as mps_crs_set_values uses it: from (nnz, S) and (S, nnz) arrays into member tiles,
 * as a share of the rate at which the device copies memory.
 *
 *     exec_copy host|cuda [threads]
 */
#include "timing.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    mps_crs *matrix;
    mps_view values;
} copy_case;

static mps_context *context;

static mps_status set_values(void *state) {
    const copy_case *job = state;
    return mps_crs_set_values(job->matrix, &job->values);
}

/* One full row. */
static mps_graph *graph_of(int64_t entries) {
    int32_t *columns = bench_allocate(context, MPS_SPACE_HOST, entries, sizeof *columns);
    for (int64_t k = 0; k < entries; k++)
        columns[k] = (int32_t)k;
    const int32_t offsets[] = {0, (int32_t)entries};
    const mps_pattern pattern = {1, entries, entries, offsets, .column_indices = columns};
    mps_graph *graph = NULL;
    bench_require(context, mps_graph_create(context, &pattern, &graph));
    mps_memory_free(context, columns);
    return graph;
}

/* Puts a mark in one element of the source, and checks that it arrives in its place. */
static void check_arrival(copy_case *job) {
    const int64_t entry = job->values.extent[0] - 2;
    const int64_t member = job->values.extent[1] - 2;
    const double mark = 7;
    mps_view row;
    mps_view element;
    bench_require(context, mps_view_select(context, &job->values, 0, entry, &row));
    bench_require(context, mps_view_select(context, &row, 0, member, &element));
    const mps_view source = mps_view_of_array(MPS_FLOAT64, &mark, 1, 1);
    bench_require(context, mps_view_copy(context, &element, &source));
    bench_require(context, set_values(job));
    const mps_view_spec spec = {
        "member", job->values.dtype, 1, {entry + 2}, .space = MPS_SPACE_HOST};
    mps_view got;
    bench_require(context, mps_view_create(context, &spec, &got));
    bench_require(context, mps_crs_get_members(job->matrix, member, &got));
    mps_complex128 last[3] = {0};
    const mps_view widened = mps_view_of_array(MPS_COMPLEX128, last, 3, 1);
    bench_require(context, mps_view_slice(context, &got, 0, entry - 1, entry + 2, 1, &row));
    bench_require(context, mps_view_copy(context, &widened, &row));
    if (last[0].re != 0 || last[1].re != mark || last[2].re != 0)
        bench_fail("a value did not arrive in its place");
    mps_view_destroy(&got);
}

/* Bytes read and written in a second. */
static double rate_of(mps_crs *matrix, mps_dtype dtype, mps_layout layout) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    const mps_view_spec spec = {"values", dtype, 2, {info.entries, info.members}, .layout = layout};
    copy_case job = {.matrix = matrix};
    bench_require(context, mps_view_create(context, &spec, &job.values));
    check_arrival(&job);
    const double seconds = bench_time(context, set_values, &job, BENCH_BUDGET / 2);
    mps_view_destroy(&job.values);
    return (double)(info.value_bytes +
                    info.entries * info.members * (int64_t)mps_dtype_size(dtype)) /
           seconds;
}

int main(int argc, char **argv) {
    static const mps_dtype types[][2] = {{MPS_FLOAT64, MPS_FLOAT64},
                                         {MPS_FLOAT32, MPS_FLOAT32},
                                         {MPS_COMPLEX128, MPS_COMPLEX128},
                                         {MPS_COMPLEX64, MPS_COMPLEX64},
                                         {MPS_FLOAT64, MPS_FLOAT32}};
    static const int64_t member_counts[] = {3, 8, 32, 100, 1000};
    const int64_t scalars = 24 << 20; /* several times the last cache, in any type */
    context =
        bench_open(argc > 1 ? argv[1] : "host", argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    const double copy_rate = bench_measure_bandwidth(context).copy;
    printf("Percent of the copy rate (%.1f GB/s), from (nnz, S) / from (S, nnz)\n%6s",
           copy_rate / 1e9, "S");
    for (int type = 0; type < 5; type++)
        printf(" %12s", type < 4 ? mps_dtype_name(types[type][0]) : "f64 to f32");
    for (int k = 0; k < 5; k++) {
        printf("\n%6d", (int)member_counts[k]);
        mps_graph *graph = graph_of(scalars / member_counts[k] + 1);
        for (int type = 0; type < 5; type++) {
            mps_crs *matrix = NULL;
            const mps_crs_options options = {.dtype = types[type][1]};
            bench_require(context, mps_crs_create(graph, member_counts[k], &options, &matrix));
            printf(" %6.0f /", 100 * rate_of(matrix, types[type][0], MPS_LAYOUT_RIGHT) / copy_rate);
            printf(" %3.0f", 100 * rate_of(matrix, types[type][0], MPS_LAYOUT_LEFT) / copy_rate);
            mps_crs_destroy(matrix);
        }
        mps_graph_destroy(graph);
    }
    printf("\n");
    mps_context_destroy(context);
    return 0;
}
