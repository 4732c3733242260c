/* CG with multigrid on the diffusion ensembles, to a true relative residual of 1e-8.
 *
 *     amg host|cuda [--threads N] [--sweep | WORKLOAD SIDE MEMBERS]
 *
 * By default it takes the full sizes on a GPU and small ones on the host. The sweep varies the
 * members and the rows. bench/amg.py has PyAMG beside it.
 *
 *     first    a new solver's first solve: the shape, the values and the iterations
 *     renew    new values to solution: the refresh and the iterations
 *     solve    the iterations alone
 *     memory   the hierarchy's bytes over the matrix's */
#include "workloads/workload.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RTOL 1e-8

typedef struct {
    mps_context *context;
    bench_workload workload;
    mps_view values, rhs;
    mps_crs *matrix;
    mps_solver *solver;
    mps_vector b, x;
    mps_solve_report report;
} job;

static mps_status solve(void *state) {
    job *j = state;
    return mps_solver_solve(j->solver, &j->b, &j->x, NULL, &j->report);
}

/* Times one solve. Rewriting a single member is enough to make the solver refresh them all. */
static double time_with_new_values(job *j) {
    mps_view member = j->values;
    member.extent[1] = 1;
    mps_timer timer;
    double seconds = 0;
    bench_require(j->context, mps_crs_set_members(j->matrix, 0, MPS_ORDER_ENTRIES, &member));
    bench_require(j->context, mps_timer_start(j->context, &timer));
    bench_require(j->context, solve(j));
    bench_require(j->context, mps_timer_read(&timer, &seconds));
    return seconds;
}

/* The largest relative residual, by plain loops. */
static double worst_residual(const job *j) {
    const mps_csr *csr = &j->workload.csr;
    const int64_t members = j->values.extent[1];
    mps_view x;
    bench_require(j->context, mps_view_mirror(&j->x.view, &x));
    bench_require(j->context, mps_view_copy(j->context, &x, &j->x.view));
    const double *a = j->values.data, *b = j->rhs.data, *u = x.data;
    double *r = bench_allocate(j->context, MPS_SPACE_HOST, 3 * members, sizeof *r);
    double *r_squared = memset(r + members, 0, 2 * (size_t)members * sizeof *r);
    double *b_squared = r_squared + members;
    for (int64_t row = 0; row < csr->rows; row++, b += members) {
        memcpy(r, b, (size_t)members * sizeof *r);
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++)
            for (int64_t s = 0; s < members; s++)
                r[s] -= a[entry * members + s] * u[csr->column_indices[entry] * members + s];
        for (int64_t s = 0; s < members; s++) {
            r_squared[s] += r[s] * r[s];
            b_squared[s] += b[s] * b[s];
        }
    }
    double worst = 0;
    for (int64_t s = 0; s < members; s++)
        worst = isnan(r_squared[s]) ? INFINITY : fmax(worst, sqrt(r_squared[s] / b_squared[s]));
    mps_memory_free(j->context, r);
    mps_view_destroy(&x);
    return worst;
}

static void measure(job *j, const char *name, mps_form form) {
    mps_context *context = j->context;
    const int64_t members = j->values.extent[1];
    const mps_solver_options options = {.method = MPS_METHOD_CG, .precond = MPS_PRECOND_AMG};
    bench_require(context, mps_crs_create(j->workload.graph, members,
                                          &(mps_crs_options){.form = form}, &j->matrix));
    bench_require(context, mps_crs_set_values(j->matrix, &j->values));
    bench_require(context, mps_solver_create(j->matrix, &options, &j->solver));
    mps_memory_trim(context);
    const double first = time_with_new_values(j);
    const double times[3] = {time_with_new_values(j), time_with_new_values(j),
                             time_with_new_values(j)};
    const double renew = fmax(fmin(times[0], times[1]), fmin(fmax(times[0], times[1]), times[2]));
    const double again = bench_time(context, solve, j, BENCH_BUDGET);
    const double residual = worst_residual(j);
    if (residual > 1.01 * RTOL)
        bench_fail("%s: the residual is %.2g", name, residual);

    int iterations = 0;
    for (int64_t s = 0; s < members; s++)
        iterations = j->report.iterations[s] > iterations ? j->report.iterations[s] : iterations;
    const mps_amg_summary summary = mps_solver_get_amg_summary(j->solver);
    const mps_crs_info info = mps_crs_get_info(j->matrix);
    printf("%-12s %8lld %7lld %-9s %9.2f %9.2f %9.2f %5d %6d %10.2f %6.3f %8.1e\n", name,
           (long long)info.rows, (long long)members, form ? "symmetric" : "general", 1e3 * first,
           1e3 * renew, 1e3 * again, iterations, summary.levels, summary.operator_complexity,
           (double)summary.bytes / (double)(info.value_bytes + info.index_bytes), residual);
    fflush(stdout);
    for (int k = 0; k < 2; k++)
        bench_record("time", k ? renew : first, "amg %s rows=%lld members=%lld %s %s", name,
                     (long long)info.rows, (long long)members, form ? "symmetric" : "general",
                     k ? "renew" : "first");
    mps_solver_destroy(j->solver);
    mps_crs_destroy(j->matrix);
}

static void run(mps_context *context, const char *name, int64_t side, int64_t members,
                bool is_general_too) {
    job j = {.context = context, .workload = bench_workload_open(context, name, side)};
    if (!j.workload.is_symmetric)
        bench_fail("%s is not symmetric", name);
    j.values = bench_workload_values(&j.workload, members);
    j.rhs = bench_workload_rhs(&j.workload, members);
    mps_vector given;
    const int64_t rows = j.workload.csr.rows;
    bench_require(context, mps_vector_create(context, "b", MPS_FLOAT64, rows, 1, members, &j.b));
    bench_require(context, mps_vector_create(context, "x", MPS_FLOAT64, rows, 1, members, &j.x));
    bench_require(context, mps_vector_borrow(context, &j.rhs, &given));
    bench_require(context, mps_vector_copy(context, &given, &j.b));
    measure(&j, name, MPS_FORM_SYMMETRIC);
    if (is_general_too)
        measure(&j, name, MPS_FORM_GENERAL);
    mps_vector_destroy(&j.b);
    mps_vector_destroy(&j.x);
    mps_view_destroy(&j.values);
    mps_view_destroy(&j.rhs);
    bench_workload_close(&j.workload);
}

/* Each pair of sides has ten times the rows. */
static void sweep(mps_context *context, bool is_gpu) {
    static const int64_t counts[] = {1, 3, 12, 33, 100};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
        run(context, "diffusion3d", is_gpu ? 40 : 20, counts[k], false);
    run(context, "diffusion3d", is_gpu ? 20 : 10, 1000, false);
    run(context, "diffusion2d", 12, is_gpu ? 100000 : 10000, false);
    run(context, "diffusion3d", is_gpu ? 45 : 20, 8, false);
    run(context, "diffusion3d", is_gpu ? 97 : 43, 8, false);
    run(context, "diffusion2d", is_gpu ? 400 : 100, 8, false);
    run(context, "diffusion2d", is_gpu ? 1265 : 316, 8, false);
}

int main(int argc, char **argv) {
    const bool has_threads = argc > 3 && strcmp(argv[2], "--threads") == 0;
    char **rest = argv + (has_threads ? 4 : 2);
    const int left = argc - (has_threads ? 4 : 2);
    const bool sweeps = left == 1 && strcmp(rest[0], "--sweep") == 0;
    if (left != 0 && left != 3 && !sweeps)
        bench_fail("usage: %s host|cuda [--threads N] [--sweep | WORKLOAD SIDE MEMBERS]", argv[0]);
    mps_context *context = bench_open(argv[1], has_threads ? (int)strtol(argv[3], NULL, 10) : 0);
    const bool is_gpu = mps_context_get_info(context).device == MPS_DEVICE_CUDA;
    printf("%-12s %8s %7s %-9s %9s %9s %9s %5s %6s %10s %6s %8s\n", "workload", "rows", "members",
           "storage", "first ms", "renew ms", "solve ms", "steps", "levels", "complexity", "memory",
           "residual");
    if (sweeps) {
        sweep(context, is_gpu);
    } else if (left == 3) {
        run(context, rest[0], strtol(rest[1], NULL, 10), strtol(rest[2], NULL, 10), false);
    } else {
        run(context, "diffusion3d", is_gpu ? 0 : 24, 32, true);
        run(context, "diffusion2d", is_gpu ? 0 : 128, 32, true);
    }
    mps_context_destroy(context);
    return EXIT_SUCCESS;
}
