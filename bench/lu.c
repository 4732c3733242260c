/* Times sparse LU from new values to a checked solution, beside a KLU refactor loop on one core.
 *
 *     lu host|cuda [THREADS [sweep | WORKLOAD SIZE MEMBERS ODD ...]]
 *
 * By default it runs the four large ensembles, and `sweep` runs few members and other shapes. The
 * host has one thread unless told otherwise. The grid and circuit workloads need the folder
 * MPS_TEST_MATRICES. With ODD above 0, every ODD-th member needs other pivots than the rest. */
#include "workloads/workload.h"
#include <klu.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* KLU and the independent check take at most this many members. */
    SAMPLE = 128
};

typedef struct lu_case {
    const char *workload;
    int64_t size, members, odd;
} lu_case;

typedef struct problem {
    bench_workload workload;
    int64_t members, sample;
    mps_view values, rhs; /* on the host */
    mps_crs *matrix;
    mps_vector b, x;
    mps_solver *solver;
    mps_solve_report report;
} problem;

/* The odd members have zeros on a few diagonal entries. Their rows keep the other entries. */
static void spoil_pivots(const problem *p, int64_t odd) {
    const mps_csr *csr = &p->workload.csr;
    for (int64_t row = 0; row < csr->rows; row += 1 + csr->rows / 8) {
        const int64_t entry = mps_csr_find(csr, row, row);
        for (int64_t s = odd - 1; s < p->members && entry >= 0; s += odd)
            ((double *)p->values.data)[entry * p->members + s] = 0;
    }
}

static mps_vector vector_like(mps_context *context, const mps_view *array) {
    mps_vector vector, source;
    bench_require(context, mps_vector_borrow(context, array, &source));
    bench_require(context, mps_vector_create(context, "vector", MPS_FLOAT64, array->extent[0], 1,
                                             array->extent[1], &vector));
    bench_require(context, mps_view_copy(context, &vector.view, &source.view));
    return vector;
}

static problem open_problem(mps_context *context, const char *name, lu_case which) {
    problem p = {.workload = bench_workload_open(context, name, which.size),
                 .members = which.members,
                 .sample = which.members < SAMPLE ? which.members : SAMPLE};
    p.values = bench_workload_values(&p.workload, p.members);
    p.rhs = bench_workload_rhs(&p.workload, p.members);
    if (which.odd > 0)
        spoil_pivots(&p, which.odd);
    bench_require(context, mps_crs_create(p.workload.graph, p.members, NULL, &p.matrix));
    bench_require(context, mps_crs_set_values(p.matrix, &p.values));
    p.b = vector_like(context, &p.rhs);
    p.x = vector_like(context, &p.rhs);
    return p;
}

static void close_problem(problem *p) {
    mps_vector_destroy(&p->b);
    mps_vector_destroy(&p->x);
    mps_crs_destroy(p->matrix);
    mps_view_destroy(&p->values);
    mps_view_destroy(&p->rhs);
    bench_workload_close(&p->workload);
}

static mps_status solve(void *state) {
    problem *p = state;
    return mps_solver_solve(p->solver, &p->b, &p->x, NULL, &p->report);
}

/* Setting one member raises the version, and so has every member refactored. */
static mps_status refactor_and_solve(void *state) {
    problem *p = state;
    mps_view first = p->values;
    first.extent[1] = 1;
    const mps_status status = mps_crs_set_members(p->matrix, 0, MPS_ORDER_ENTRIES, &first);
    return status == MPS_SUCCESS ? solve(p) : status;
}

/* Checks members spread over the ensemble by plain loops. */
static void check(const problem *p) {
    mps_context *context = p->workload.context;
    const mps_csr *csr = &p->workload.csr;
    const double *a = p->values.data, *b = p->rhs.data;
    double *x = bench_allocate(context, MPS_SPACE_HOST, csr->rows * p->members, sizeof *x);
    bench_require(context, mps_memory_copy(context, x, MPS_SPACE_HOST, p->x.view.data,
                                           p->x.view.space, csr->rows * p->members * sizeof *x));
    for (int64_t s = p->members - 1; s >= 0; s -= p->members / p->sample | 1) {
        double residual = 0, size = 0;
        for (int64_t row = 0; row < csr->rows; row++) {
            double r = b[row * p->members + s];
            size += r * r;
            for (int64_t k = csr->row_offsets[row]; k < csr->row_offsets[row + 1]; k++)
                r -= a[k * p->members + s] * x[csr->column_indices[k] * p->members + s];
            residual += r * r;
        }
        if (!(sqrt(residual) <= 1e-8 * sqrt(size)))
            bench_fail("member %ld has a residual of %g", (long)s, sqrt(residual / size));
    }
    mps_memory_free(context, x);
}

typedef struct klu_loop {
    int rows, entries, members;
    int *offsets, *columns;
    double *values, *b, *x; /* member by member */
    klu_common common;
    klu_symbolic *symbolic;
    klu_numeric *numeric;
} klu_loop;

/* KLU takes the rows as columns, and solves the transposed system. It checks nothing. */
static mps_status run_klu(void *state) {
    klu_loop *k = state;
    memcpy(k->x, k->b, (size_t)k->members * k->rows * sizeof *k->x);
    for (int64_t s = 0; s < k->members; s++) {
        klu_refactor(k->offsets, k->columns, k->values + s * k->entries, k->symbolic, k->numeric,
                     &k->common);
        klu_tsolve(k->symbolic, k->numeric, k->rows, 1, k->x + s * k->rows, &k->common);
    }
    return MPS_SUCCESS;
}

static double *member_by_member(const problem *p, const mps_view *array) {
    const int64_t count = array->extent[0];
    double *copy = bench_allocate(p->workload.context, MPS_SPACE_HOST, count * p->sample, 8);
    for (int64_t k = 0; k < count * p->sample; k++)
        copy[k] = ((const double *)array->data)[k % count * p->members + k / count];
    return copy;
}

/* Seconds a member. */
static double time_klu(const problem *p) {
    mps_context *context = p->workload.context;
    const mps_csr *csr = &p->workload.csr;
    klu_loop k = {(int)csr->rows,
                  (int)csr->entries,
                  (int)p->sample,
                  bench_allocate(context, MPS_SPACE_HOST, csr->rows + 1, sizeof(int)),
                  (int *)csr->column_indices,
                  .values = member_by_member(p, &p->values),
                  .b = member_by_member(p, &p->rhs),
                  .x = member_by_member(p, &p->rhs)};
    for (int64_t row = 0; row <= csr->rows; row++)
        k.offsets[row] = (int)csr->row_offsets[row];
    klu_defaults(&k.common);
    k.common.halt_if_singular = false;
    k.symbolic = klu_analyze(k.rows, k.offsets, k.columns, &k.common);
    k.numeric = klu_factor(k.offsets, k.columns, k.values, k.symbolic, &k.common);
    if (!k.numeric)
        bench_fail("KLU cannot factor the first member");
    const double seconds = bench_time(context, run_klu, &k, BENCH_BUDGET) / k.members;
    klu_free_numeric(&k.numeric, &k.common);
    klu_free_symbolic(&k.symbolic, &k.common);
    void *const blocks[] = {k.offsets, k.values, k.b, k.x};
    for (int block = 0; block < 4; block++)
        mps_memory_free(context, blocks[block]);
    return seconds;
}

static void run_case(mps_context *context, lu_case which) {
    const char *file = strcmp(which.workload, "grid") == 0      ? "1138_bus"
                       : strcmp(which.workload, "circuit") == 0 ? "adder_dcop_05"
                                                                : NULL;
    const char *folder = getenv("MPS_TEST_MATRICES");
    char path[4096];
    printf("%-12s %7ld %4ld", which.workload, (long)which.members, (long)which.odd);
    if (file && !folder) {
        puts("  skipped: MPS_TEST_MATRICES is not set");
        return;
    }
    if (file)
        snprintf(path, sizeof path, "%s/%s.mtx", folder, file);
    problem p = open_problem(context, file ? path : which.workload, which);
    double first = 0, refactor[2], again = 0;
    for (int discards = 0; discards < 2; discards++) {
        const mps_solver_options options = {.method = MPS_METHOD_LU, .discard_factors = discards};
        bench_require(context, mps_solver_create(p.matrix, &options, &p.solver));
        const double start = omp_get_wtime();
        bench_require(context, solve(&p));
        first = discards ? first : omp_get_wtime() - start;
        refactor[discards] =
            bench_time(context, discards ? solve : refactor_and_solve, &p, BENCH_BUDGET);
        check(&p);
        again = discards ? again : bench_time(context, solve, &p, BENCH_BUDGET);
        mps_solver_destroy(p.solver);
    }
    const double klu = time_klu(&p) * (double)p.members;
    printf(" %6ld %9.2f %9.3f %9.3f %9.3f %10.3f %7.1f %7.1f %9ld\n", (long)p.workload.csr.rows,
           1e3 * first, 1e3 * refactor[0], 1e3 * refactor[1], 1e3 * again, 1e3 * klu,
           klu / refactor[0], klu / refactor[1], (long)p.report.repivoted);
    fflush(stdout);
    for (int k = 0; k < 4; k++)
        bench_record(k % 2 ? "peer KLU" : "time", k % 2 ? klu : refactor[k / 2],
                     "lu %s size=%ld members=%ld odd=%ld %s", which.workload, (long)which.size,
                     (long)which.members, (long)which.odd, k / 2 ? "one-off" : "kept");
    close_problem(&p);
}

static const struct {
    const char *name;
    int64_t members[2]; /* on the host and on a GPU */
} ensembles[] = {{"grid", {1000, 16384}},
                 {"circuit", {1000, 8192}},
                 {"kinetics", {16384, 131072}},
                 {"collision", {256, 8192}}};

static void run_large(mps_context *context, bool on_gpu) {
    for (int k = 0; k < 4; k++)
        run_case(context, (lu_case){ensembles[k].name, 0, ensembles[k].members[on_gpu], 0});
}

static void run_sweep(mps_context *context, bool on_gpu) {
    static const int64_t few[] = {1, 8, 100};
    for (int k = 0; k < 4; k++)
        for (int m = 0; m < 3; m++)
            run_case(context, (lu_case){ensembles[k].name, 0, few[m], 0});
    run_case(context, (lu_case){"grid", 0, ensembles[0].members[on_gpu], 10});
    run_case(context, (lu_case){"kinetics", 0, 16384, 10});
    run_case(context, (lu_case){"kinetics", 8, 100000, 0});
    run_case(context, (lu_case){"diffusion2d", 100, 3, 0});
    run_case(context, (lu_case){"diffusion3d", 12, 33, 0});
}

static int64_t count_in(const char *text) {
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    if (end == text || *end || count < 0 || count > MPS_MAX_COUNT)
        bench_fail("\"%s\" is not a count", text);
    return count;
}

int main(int argc, char **argv) {
    const char *backend = argc > 1 ? argv[1] : "host";
    const bool on_gpu = strcmp(backend, "cuda") == 0;
    mps_context *context = bench_open(backend, argc > 2 ? (int)count_in(argv[2]) : !on_gpu);
    puts("Milliseconds for all members: the first solve, analysis included; new values, with the\n"
         "factors kept and discarded; a further right-hand side; and KLU. Then KLU's time over "
         "ours.");
    printf("%-12s %7s %4s %6s %9s %9s %9s %9s %10s %7s %7s %9s\n", "workload", "members", "odd",
           "rows", "first", "kept", "one-off", "further", "KLU", "kept", "one-off", "repivoted");
    if (argc <= 3)
        run_large(context, on_gpu);
    else if (argc == 4 && strcmp(argv[3], "sweep") == 0)
        run_sweep(context, on_gpu);
    else if ((argc - 3) % 4 != 0)
        bench_fail("expected sweep, or WORKLOAD SIZE MEMBERS ODD for each case");
    for (int k = 3; k + 3 < argc; k += 4)
        run_case(context, (lu_case){argv[k], count_in(argv[k + 1]), count_in(argv[k + 2]),
                                    count_in(argv[k + 3])});
    mps_context_destroy(context);
    return EXIT_SUCCESS;
}
