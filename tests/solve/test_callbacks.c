/* A user's operator, preconditioner and monitor. */
#include "solve/problems.h"
#include <pthread.h>

typedef struct user {
    problem p;
    int calls, last_call; /* fails or cancels at that one, if it is not 0 */
    int64_t fewest_members, unfinished;
} user;

/* The first 16 members are the easiest by far. */
static user new_user(void) {
    random_stream stream = {2};
    problem p = blank_problem(MPS_FLOAT64, symmetric_triplets(&stream, 60, 6), 24);
    for (int member = 0; member < 24; member++)
        fill_member(&stream, &p, member, true, member < 16 ? 1e4 : 1.01);
    make_matrix(&p);
    return (user){.p = p, .fewest_members = 24, .unfinished = 24};
}

static mps_status multiply(void *state, mps_op op, int64_t first, const mps_vector *x,
                           const mps_vector *y) {
    user *me = state;
    const int64_t members = x->view.extent[MPS_MEMBERS];
    if (++me->calls == me->last_call)
        return MPS_ERROR_UNSOLVED; /* as from a solve of its own */
    me->fewest_members = members < me->fewest_members ? members : me->fewest_members;
    mps_crs *range = NULL;
    OK(mps_crs_range(me->p.matrix, first, members, &range));
    const mps_status status = mps_crs_apply(range, op, mps_real(1), x, mps_real(0), y, NULL);
    mps_crs_destroy(range);
    return status;
}

static mps_solver *operator_solver(user *me, const mps_solver_options *options, bool has_matrix) {
    const mps_operator map = {
        MPS_FLOAT64, 60, 24, {multiply, me}, has_matrix ? me->p.matrix : NULL};
    mps_solver *solver = NULL;
    OK(mps_solver_create_for_operator(context, &map, options, &solver));
    return solver;
}

static void an_operator_is_applied_only_to_running_members(void) {
    for (mps_method method = MPS_METHOD_AUTO; method <= MPS_METHOD_GMRES; method++)
        for (int has_matrix = 0; has_matrix < 2; has_matrix++) {
            user me = new_user();
            const mps_solver_options options = {.method = method};
            mps_solver *solver = operator_solver(&me, &options, has_matrix);
            answer found = solve_with(solver, &me.p, &options, (mps_solve_options){0}, NULL);
            CHECK(found.status == MPS_SUCCESS && (!has_matrix || me.fewest_members == 8));
            CHECK(found.report.precond == (has_matrix ? MPS_PRECOND_JACOBI : MPS_PRECOND_NONE));
            free_answer(&found);
            mps_solver_destroy(solver);
            free_problem(&me.p);
        }
}

/* A preconditioner that changes from call to call, which only a flexible method can use. */
static mps_status scale(void *state, mps_op op, int64_t first, const mps_vector *r,
                        const mps_vector *z) {
    (void)op, (void)first;
    return mps_vector_axpby(context, mps_real(1 + ((user *)state)->calls++ % 3), r, mps_real(0), z);
}

static void gmres_is_flexible(void) {
    user me = new_user();
    answer changing = solve_problem(&me.p, (mps_solver_options){.preconditioner = {scale, &me}});
    answer plain = solve_problem(
        &me.p, (mps_solver_options){.method = MPS_METHOD_GMRES, .precond = MPS_PRECOND_NONE});
    CHECK(changing.status == MPS_SUCCESS && changing.report.precond == MPS_PRECOND_CALLBACK);
    CHECK(me.calls > 0 && changing.report.iterations[23] <= plain.report.iterations[23] + 1);
    free_answer(&changing);
    free_answer(&plain);
    free_problem(&me.p);
}

static void a_failing_callback_ends_the_solve(void) {
    user me = new_user();
    me.last_call = 3;
    mps_solver *solver = operator_solver(&me, NULL, true), *refused = NULL;
    mps_vector x = vector_of(MPS_FLOAT64, 60, 1, 24, me.p.b);
    mps_solve_report report;
    FAILS(mps_solver_solve(solver, &x, &x, NULL, &report), MPS_ERROR_UNSOLVED, "product callback");
    CHECK(!report.status);
    OK(mps_solver_solve(solver, &x, &x, NULL, NULL));
    const mps_operator bare = {MPS_FLOAT64, 60, 24, {multiply, &me}, NULL};
    FAILS(mps_solver_create_for_operator(
              context, &bare, &(mps_solver_options){.precond = MPS_PRECOND_JACOBI}, &refused),
          MPS_ERROR_ARGUMENT, "approximation");
    mps_vector_destroy(&x);
    mps_solver_destroy(solver);
    free_problem(&me.p);
}

static bool cancel_once_some_are_done(void *state, const mps_progress *progress) {
    user *me = state;
    CHECK(progress->systems == 24 && progress->unfinished > 0 && me->unfinished > 8);
    me->unfinished = progress->unfinished;
    return progress->unfinished > 8;
}

static void a_monitor_can_cancel(void) {
    for (mps_method method = MPS_METHOD_CG; method <= MPS_METHOD_GMRES; method++) {
        user me = new_user();
        answer found = solve_problem(
            &me.p,
            (mps_solver_options){.method = method, .monitor = {cancel_once_some_are_done, &me, 0}});
        CHECK(found.status == MPS_ERROR_CANCELLED && found.report.failed == 8);
        for (int member = 0; member < 24; member++)
            CHECK(found.report.status[member] ==
                  (member < 16 ? MPS_MEMBER_CONVERGED : MPS_MEMBER_ITERATION_LIMIT));
        free_answer(&found);
        free_problem(&me.p);
    }
}

static bool cancel_in_the_midst(void *state, const mps_progress *progress) {
    CHECK(pthread_equal(*(pthread_t *)state, pthread_self()));
    return progress->iterations == 0;
}

/* Restarted GMRES makes no headway on a cyclic shift, so each member would run to the limit. */
static void a_monitor_cancels_within_the_hosts_resident_solve(void) {
    if (on_gpu()) {
        skip_case("a GPU's resident solve is one launch");
        return;
    }
    pthread_t caller = pthread_self();
    for (int trial = 0; trial < 4; trial++) {
        triplets shift = {.rows = 40, .columns = 40};
        for (int row = 0; row < 40; row++)
            add_triplet(&shift, row, (row + 1) % 40);
        problem p = blank_problem(MPS_FLOAT64, shift, trial % 2 ? 100 : 1);
        for (int64_t at = 0; at < 40 * p.members; at++) {
            p.values[at].re = 1;
            p.b[at].re = at < p.members;
        }
        OK(mps_context_set_threads(context, 1 + trial / 2));
        answer found = solve_problem(
            &p, (mps_solver_options){.method = MPS_METHOD_GMRES,
                                     .precond = MPS_PRECOND_NONE,
                                     .max_iterations = 1 << 20,
                                     .monitor = {cancel_in_the_midst, &caller, 1e-9}});
        CHECK(found.status == MPS_ERROR_CANCELLED && found.report.failed == p.members);
        CHECK(found.report.schedule == MPS_SCHEDULE_RESIDENT);
        for (int member = 0; member < p.members; member++)
            CHECK(found.report.status[member] == MPS_MEMBER_ITERATION_LIMIT &&
                  found.report.iterations[member] < 1 << 20);
        free_answer(&found);
        free_problem(&p);
    }
}

const test_case test_cases[] = {TEST_CASE(an_operator_is_applied_only_to_running_members),
                                TEST_CASE(gmres_is_flexible),
                                TEST_CASE(a_failing_callback_ends_the_solve),
                                TEST_CASE(a_monitor_can_cancel),
                                TEST_CASE(a_monitor_cancels_within_the_hosts_resident_solve),
                                TEST_END};
