/* Finds a workload's generator, and makes the arrays that it fills. */
#include "workloads/generator.h"
#include <math.h>
#include <string.h>

static const bench_generator *find_generator(const char *name) {
    static const bench_generator *const named[] = {&bench_diffusion3d, &bench_diffusion2d,
                                                   &bench_collision,   &bench_kinetics,
                                                   &bench_powerlaw,    &bench_network};
    for (size_t i = 0; i < sizeof named / sizeof(const bench_generator *); i++)
        if (strcmp(name, named[i]->name) == 0)
            return named[i];
    return &bench_rescaled;
}

bench_workload bench_workload_open(mps_context *context, const char *name, int64_t size) {
    const bench_generator *generator = find_generator(name);
    bench_workload workload = {.context = context,
                               .generator = generator,
                               .size = size ? size : generator->usual_size,
                               .is_symmetric = generator->is_symmetric};
    generator->make_graph(&workload, name);
    workload.csr = mps_graph_get_csr(workload.graph, MPS_SPACE_HOST);
    return workload;
}

void bench_workload_close(bench_workload *workload) {
    mps_view_destroy(&workload->original);
    mps_graph_destroy(workload->graph);
    *workload = (bench_workload){0};
}

void bench_adopt_pattern(bench_workload *workload, int64_t rows, int64_t *offsets,
                         int32_t *columns) {
    mps_context *context = workload->context;
    const mps_pattern pattern = {.rows = rows,
                                 .columns = rows,
                                 .inputs = offsets[rows],
                                 .row_offsets = offsets,
                                 .column_indices = columns,
                                 .row_width = MPS_INDEX_64};
    bench_require(context, mps_graph_create(context, &pattern, &workload->graph));
    mps_memory_free(context, offsets);
    mps_memory_free(context, columns);
}

static mps_view create_on_host(mps_context *context, mps_view_spec spec) {
    spec.label = "workload";
    spec.space = MPS_SPACE_HOST;
    spec.uninitialised = true;
    mps_view view;
    bench_require(context, mps_view_create(context, &spec, &view));
    return view;
}

mps_view bench_host_array(mps_context *context, mps_dtype dtype, int64_t rows, int64_t members) {
    return create_on_host(context,
                          (mps_view_spec){.dtype = dtype, .rank = 2, .extent = {rows, members}});
}

mps_view bench_workload_values(const bench_workload *workload, int64_t members) {
    mps_view values =
        bench_host_array(workload->context, MPS_FLOAT64, workload->csr.entries, members);
    workload->generator->values(workload, members, values.data);
    return values;
}

mps_view bench_workload_rhs(const bench_workload *workload, int64_t members) {
    mps_view rhs = bench_host_array(workload->context, MPS_FLOAT64, workload->csr.rows, members);
    workload->generator->rhs(workload, members, rhs.data);
    return rhs;
}

void bench_fill_uniform(bench_draw table, int64_t rows, int64_t members, double low, double high,
                        double *array) {
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++)
        for (int64_t s = 0; s < members; s++)
            array[i * members + s] = bench_uniform(table, i, s, low, high);
}

void bench_random_rhs(const bench_workload *workload, int64_t members, double *array) {
    bench_fill_uniform(DRAW_RHS, workload->csr.rows, members, 0.5, 1.5, array);
}

mps_view bench_affine_coefficients(mps_context *context, int64_t terms, int64_t members) {
    mps_view coefficients = bench_host_array(context, MPS_FLOAT64, terms, members);
    bench_fill_uniform(DRAW_COEFFICIENTS, terms, members, 0.5, 1.5, coefficients.data);
    return coefficients;
}

mps_view bench_random_vector(mps_context *context, mps_dtype dtype, int64_t rows, int64_t columns,
                             int64_t members) {
    mps_view vector = create_on_host(
        context, (mps_view_spec){.dtype = dtype, .rank = 3, .extent = {rows, columns, members}});
    const int64_t parts = (int64_t)(mps_dtype_size(dtype) / sizeof(double));
    bench_fill_uniform(DRAW_VECTOR, rows * columns, members * parts, -1, 1, vector.data);
    return vector;
}

mps_view bench_time_steps(mps_context *context, int64_t members) {
    mps_view steps = bench_host_array(context, MPS_FLOAT64, 1, members);
    for (int64_t s = 0; s < members; s++)
        ((double *)steps.data)[s] = pow(10, bench_uniform(DRAW_STEPS, 0, s, -1, 1));
    return steps;
}
