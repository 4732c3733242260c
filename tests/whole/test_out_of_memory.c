/* A solver's whole life is made to fail at its first allocation, then its second, and so on. Each
 * failure must say so or be worked around, leak nothing, and leave a solver that still solves. */
#include "whole/setups.h"
#include <stdatomic.h>
#include <stdlib.h>
#ifdef HAVE_KLU
#include <SuiteSparse_config.h>
#endif

enum {
    SIDE = 5,
    ROWS = SIDE * SIDE,
    MEMBERS = 5
};

/* Member 1 needs other pivots and a sturdier method, and member 3 is singular. */
static problem awkward_problem(mps_dtype dtype) {
    problem p = poisson_problem(dtype, SIDE, MEMBERS);
    for (int64_t k = 0; k < p.pattern.count; k++) {
        const place at = p.pattern.at[k];
        if (at.row == at.column && at.row % 7 == 0)
            p.values[k * MEMBERS + 1].re = 0;
        if (at.row == 2 || at.column == 2)
            p.values[k * MEMBERS + 3].re = 0;
    }
    return p;
}

typedef struct {
    const setup *how;
    problem p;
    mps_vector b, x, chosen;
    mps_solver *solver;
} life;

static mps_status solve(const life *l, const mps_vector *x, mps_solve_options options) {
    const mps_status status = mps_solver_solve(l->solver, &l->b, x, &options, NULL);
    return status == MPS_ERROR_UNSOLVED ? MPS_SUCCESS : status;
}

static mps_status live(life *l) {
    mps_status status = mps_solver_create(l->p.matrix, &l->how->options, &l->solver);
    if (status == MPS_SUCCESS)
        status = solve(l, &l->x, (mps_solve_options){0});
    if (status == MPS_SUCCESS)
        status = mps_crs_scale(l->p.matrix, mps_real(2));
    if (status == MPS_SUCCESS)
        status = solve(l, &l->chosen,
                       (mps_solve_options){.op = MPS_OP_ADJOINT,
                                           .active = (uint8_t[MEMBERS]){1, 1, 0, 1, 1},
                                           .rows = (int64_t[]){3, 0},
                                           .row_count = 2});
    if (status == MPS_SUCCESS && l->how->options.method == MPS_METHOD_LU)
        status = mps_solver_log_determinant(l->solver, (mps_complex128[MEMBERS]){{0, 0}},
                                            (double[MEMBERS]){0});
    return status;
}

/* Like fail_allocation. */
typedef bool saboteur(int64_t nth);

/* Returns whether an allocation failed, and sets a bit for each member that is solved afterwards.
 */
static bool attempt(life *l, saboteur *fail, int64_t nth, unsigned *solved) {
    describe_case("%s, allocation %d", l->how->name, (int)nth);
    problem *p = &l->p;
    const int64_t blocks = live_blocks();
    /* Graphs keep caches, so each attempt gets a fresh one. */
    p->matrix = matrix_of(&p->pattern, l->how->storage,
                          view_for(p->dtype, p->values, p->pattern.count, MEMBERS));
    mps_memory_trim(context);
    fail(nth);
    const mps_status status = live(l);
    const bool failed = fail(-1);
    if (status != MPS_SUCCESS) {
        FAILS(status, MPS_ERROR_MEMORY, "memory");
        CHECK(failed);
    }
    if (!l->solver)
        OK(mps_solver_create(p->matrix, &l->how->options, &l->solver));
    answer found = solve_with(l->solver, p, &l->how->options, (mps_solve_options){0}, NULL);
    *solved = 0;
    for (int s = 0; s < MEMBERS; s++)
        *solved |= (unsigned)mps_member_is_solved(found.report.status[s]) << s;
    free_answer(&found);
    mps_solver_destroy(l->solver);
    mps_crs_destroy(p->matrix);
    l->solver = NULL;
    p->matrix = NULL;
    mps_memory_trim(context);
    REQUIRE(live_blocks() == blocks);
    return failed;
}

/* Returns how many allocations were made to fail. */
static int fail_each_allocation(setup how, saboteur *fail, int step) {
    how.options.max_iterations = 40; /* spent in vain on the singular member */
    const mps_dtype dtype = how.storage.dtype;
    life l = {.how = &how, .p = awkward_problem(dtype)};
    l.b = vector_of(dtype, ROWS, 1, MEMBERS, l.p.b);
    OK(mps_vector_create(context, "x", dtype, ROWS, 1, MEMBERS, &l.x));
    OK(mps_vector_create(context, "chosen rows", dtype, 2, 1, MEMBERS, &l.chosen));
    mps_memory_trim(context);
    unsigned expected = 0, solved = 0;
    attempt(&l, fail, -1, &expected);
    CHECK((expected | 1U << 1) == (1U << 0 | 1U << 1 | 1U << 2 | 1U << 4));
    int count = 0;
    for (; attempt(&l, fail, step * (count + 1) - 1, &solved); count++)
        CHECK((solved & expected) == expected);
    mps_vector_destroy(&l.b);
    mps_vector_destroy(&l.x);
    mps_vector_destroy(&l.chosen);
    free_problem(&l.p);
    return count;
}

static void every_solver_survives_any_failed_allocation(void) {
    /* A block takes two allocations, its record's and its own. A GPU's time goes on the second. */
    recycle_device_blocks();
    for (int k = 0; k < setup_count; k++)
        CHECK(fail_each_allocation(setups[k], fail_allocation, on_gpu() ? 2 : 1) > 0);
}

#ifdef HAVE_KLU
static _Atomic int64_t klu_countdown = -1;
static atomic_bool klu_has_failed;

static void *klu_malloc(size_t bytes) {
    if (klu_countdown < 0 || klu_countdown-- != 0)
        return malloc(bytes);
    klu_has_failed = true;
    return NULL;
}

static bool fail_in_klu(int64_t nth) {
#if SUITESPARSE_MAIN_VERSION >= 7
    SuiteSparse_config_malloc_func_set(klu_malloc);
#else
    SuiteSparse_config.malloc_func = klu_malloc;
#endif
    klu_countdown = nth;
    return atomic_exchange(&klu_has_failed, false);
}
#endif

static void every_solver_survives_any_failed_allocation_in_klu(void) {
#ifdef HAVE_KLU
    recycle_device_blocks();
    int count = 0;
    for (int k = 0; k < setup_count; k++)
        count += fail_each_allocation(setups[k], fail_in_klu, 1);
    printf("(%d of KLU's) ", count);
    CHECK(count > 0);
#else
    skip_case("built without SuiteSparse");
#endif
}

const test_case test_cases[] = {
    TEST_CASE(every_solver_survives_any_failed_allocation),
    TEST_CASE(every_solver_survives_any_failed_allocation_in_klu),
    TEST_END,
};
