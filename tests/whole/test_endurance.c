/* Long lives: contexts on many threads at once, very many solvers in turn, and larger problems. */
#include "whole/setups.h"
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

/* A problem as plain arrays, which any thread and context can take up. */
typedef struct {
    problem p;
    int32_t *rows, *columns;
} job;

static job poisson_job(int64_t side, int64_t members) {
    job made = {.p = poisson_problem(MPS_FLOAT64, side, members)};
    const triplets *pattern = &made.p.pattern;
    made.rows = malloc((size_t)pattern->count * 2 * sizeof *made.rows);
    made.columns = made.rows + pattern->count;
    for (int64_t k = 0; k < pattern->count; k++) {
        made.rows[k] = pattern->at[k].row;
        made.columns[k] = pattern->at[k].column;
        for (int64_t s = 0; s < members && made.rows[k] == made.columns[k]; s++)
            made.p.values[k * members + s].re += (double)(1 + s % 4) / 8;
    }
    return made;
}

static void free_job(job *work) {
    free_problem(&work->p);
    free(work->rows);
}

/* Creates everything, solves A x = 1 into x[row][member], and destroys everything. It makes no
 * checks, since CUnit is for one thread. */
static mps_status run_round(mps_context *on, const job *work, const setup *how, mps_complex128 *x) {
    const problem *p = &work->p;
    const mps_pattern pattern = {.rows = p->pattern.rows,
                                 .columns = p->pattern.columns,
                                 .inputs = p->pattern.count,
                                 .row_indices = work->rows,
                                 .column_indices = work->columns};
    const mps_view values = view_for(MPS_FLOAT64, p->values, pattern.inputs, p->members);
    const mps_view given = mps_view_of_array(MPS_COMPLEX128, x, pattern.rows, p->members);
    mps_graph *graph = NULL;
    mps_crs *matrix = NULL;
    mps_solver *solver = NULL;
    mps_vector v = {0}, result;
    mps_status status = mps_graph_create(on, &pattern, &graph);
    status = status ? status : mps_crs_create(graph, p->members, &how->storage, &matrix);
    status = status ? status : mps_crs_set_values(matrix, &values);
    status = status
                 ? status
                 : mps_vector_create(on, "v", how->storage.dtype, pattern.rows, 1, p->members, &v);
    status = status ? status : mps_vector_fill(on, mps_real(1), &v);
    status = status ? status : mps_solver_create(matrix, &how->options, &solver);
    status = status ? status : mps_solver_solve(solver, &v, &v, NULL, NULL);
    status = status ? status : mps_vector_borrow(on, &given, &result);
    status = status ? status : mps_view_copy(on, &result.view, &v.view);
    mps_solver_destroy(solver);
    mps_vector_destroy(&v);
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
    return status;
}

enum {
    THREADS = 8,
    SIDE = 12,
    MEMBERS = 9,
    UNKNOWNS = SIDE * SIDE * MEMBERS
};

typedef struct {
    const job *work;
    int first; /* the threads start at different solvers */
    mps_status status;
    mps_complex128 (*x)[UNKNOWNS];
} worker;

static void *run_every_setup(void *argument) {
    worker *w = argument;
    mps_context *own = NULL;
    w->status = mps_context_create(
        &(mps_context_options){.device = test_options().device, .threads = 2}, &own, NULL);
    for (int turn = 0; turn < 2 * setup_count && w->status == MPS_SUCCESS; turn++) {
        const int k = (w->first + turn) % setup_count;
        w->status = run_round(own, w->work, &setups[k], w->x[k]);
    }
    mps_context_destroy(own);
    return NULL;
}

static void eight_threads_with_a_context_each_get_the_bits_of_one_alone(void) {
    job work = poisson_job(SIDE, MEMBERS);
    worker workers[THREADS + 1];
    pthread_t threads[THREADS];
    for (int t = 0; t <= THREADS; t++)
        workers[t] = (worker){&work, t / 2, .x = calloc((size_t)setup_count, sizeof *workers->x)};
    for (int t = 0; t < THREADS; t++)
        REQUIRE(pthread_create(&threads[t], NULL, run_every_setup, &workers[t]) == 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    run_every_setup(&workers[THREADS]);
    for (int t = 0; t <= THREADS; t++) {
        CHECK(workers[t].status == MPS_SUCCESS);
        CHECK(all_close(*workers[t].x, *workers[THREADS].x, (int64_t)setup_count * UNKNOWNS, 0));
        free(workers[t].x);
    }
    free_job(&work);
}

/* malloc's count takes in what KLU and OpenMP hold. It is zero under AddressSanitizer, which looks
 * for their leaks itself. */
static int64_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static void memory_stays_flat_over_many_rounds(void) {
    const int cycles = (wants_large_tests() ? 100000 : 1000) / setup_count + 1;
    const int settled = cycles / 2;
    job work = poisson_job(4, 2);
    mps_complex128 x[4 * 4 * 2];
    int64_t held = 0, blocks = 0, heap = 0;
    recycle_device_blocks();
    for (int cycle = 0; cycle < cycles; cycle++) {
        if (cycle == settled) {
            held = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes;
            blocks = live_blocks();
            heap = heap_bytes();
        }
        for (int k = 0; k < setup_count; k++)
            OK(run_round(context, &work, &setups[k], x));
    }
    CHECK(mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes == held);
    CHECK(live_blocks() == blocks);
    /* malloc counts its per-thread caches as in use, and they hold less than this. */
    CHECK(heap_bytes() - heap < 1 << 18);
    free_job(&work);
}

static double peak_bytes(const setup *how, int64_t side, int64_t members) {
    const mps_context_options options = test_options();
    reopen_context(&options);
    job work = poisson_job(side, members);
    mps_complex128 *x = malloc((size_t)(side * side * members) * sizeof *x);
    OK(run_round(context, &work, how, x));
    free(x);
    free_job(&work);
    return (double)(mps_memory_get_usage(context, MPS_SPACE_HOST).peak_bytes +
                    mps_memory_get_usage(context, MPS_SPACE_DEVICE).peak_bytes);
}

static void ten_times_the_size_takes_ten_times_the_memory(void) {
    for (const setup *how = setups; how < setups + setup_count; how++) {
        const double small = peak_bytes(how, 12, 16);
        const double more_rows = peak_bytes(how, 38, 16) / small;
        const double more_members = peak_bytes(how, 12, 160) / small;
        describe_case("%s: %.1f times for rows, %.1f for members", how->name, more_rows,
                      more_members);
        /* A grid's factors grow as n log n, and the larger grid has 10.5 times the entries. */
        const bool may_factor = how->options.precond == MPS_PRECOND_AUTO;
        CHECK(more_rows <= (may_factor ? 16 : 11));
        CHECK(more_members <= 11);
    }
}

const test_case test_cases[] = {
    TEST_CASE(eight_threads_with_a_context_each_get_the_bits_of_one_alone),
    TEST_CASE(memory_stays_flat_over_many_rounds),
    TEST_CASE(ten_times_the_size_takes_ten_times_the_memory),
    TEST_END,
};
