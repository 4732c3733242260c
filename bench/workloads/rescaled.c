/* A file's matrix as an ensemble: each member scales its rows and columns by up to 10%. */
#include "workloads/generator.h"

static void read_file(bench_workload *workload, const char *path) {
    mps_context *context = workload->context;
    mps_crs *matrix = NULL;
    bench_require(context, mps_crs_read(context, &path, 1, NULL, &matrix));
    const mps_crs_info info = mps_crs_get_info(matrix);
    workload->size = info.rows;
    workload->graph = mps_graph_retain(info.graph);
    workload->original = bench_host_array(context, MPS_COMPLEX128, info.entries, 1);
    bench_require(context, mps_crs_get_members(matrix, 0, &workload->original));
    mps_crs_destroy(matrix);
}

static double rescaled(const bench_workload *workload, int64_t row, int64_t entry, int64_t member) {
    const mps_complex128 *original = workload->original.data;
    return bench_uniform(DRAW_ROW_SCALES, row, member, 0.9, 1.1) * original[entry].re *
           bench_uniform(DRAW_COLUMN_SCALES, workload->csr.column_indices[entry], member, 0.9, 1.1);
}

static void fill_values(const bench_workload *workload, int64_t members, double *values) {
    const int64_t *offsets = workload->csr.row_offsets;
#pragma omp parallel for
    for (int64_t row = 0; row < workload->csr.rows; row++)
        for (int64_t entry = offsets[row]; entry < offsets[row + 1]; entry++)
            for (int64_t s = 0; s < members; s++)
                values[entry * members + s] = rescaled(workload, row, entry, s);
}

/* The sums of the rows, so that the solution is all ones. */
static void fill_rhs(const bench_workload *workload, int64_t members, double *rhs) {
    const int64_t *offsets = workload->csr.row_offsets;
#pragma omp parallel for
    for (int64_t row = 0; row < workload->csr.rows; row++)
        for (int64_t s = 0; s < members; s++) {
            double sum = 0;
            for (int64_t entry = offsets[row]; entry < offsets[row + 1]; entry++)
                sum += rescaled(workload, row, entry, s);
            rhs[row * members + s] = sum;
        }
}

const bench_generator bench_rescaled = {NULL, 0, false, read_file, fill_values, fill_rhs};
