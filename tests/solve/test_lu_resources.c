/* What LU does with memory, threads and a monitor. */
#include "solve/lu_casts.h"
#include <stdlib.h>

static int64_t allocations(void) {
    return mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations;
}

static void refactoring_and_solving_again_allocates_nothing(void) {
    for (int discards = 0; discards < 2; discards++) {
        cast who = thirds();
        ensemble model = ensemble_from(&who, MPS_FLOAT64, 15, 60, 30);
        mps_solver *solver = lu_solver(&model, (mps_solver_options){.discard_factors = discards});
        answer got = {0};
        for (int repeat = 0; repeat < 3; repeat++) {
            OK(mps_crs_scale(model.matrix, mps_real(1)));
            const int64_t before = allocations();
            solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &got);
            const int64_t own = 2; /* the test's b and x */
            CHECK(repeat == 0 || allocations() - before == own);
        }
        free_answer(&got);
        mps_solver_destroy(solver);
        free_ensemble(&model);
    }
}

/* The host copies windows of vectors whose rows lie a power of two apart. */
static void a_power_of_two_of_members_is_solved_window_by_window(void) {
    cast who = thirds();
    uint8_t active[128];
    for (int member = 0; member < 128; member++)
        active[member] = member != 70;
    OK(mps_context_set_threads(context, 1));
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 60, 128, 300);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    answer got = {0};
    solve_and_check(&who, solver, &model, 2, (mps_solve_options){.active = active}, &got);
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

/* Small pivots have some members refined, for which the threads take turns. */
static void threads_with_windows_of_their_own_give_the_same_answers(void) {
    cast who = thirds();
    for (int member = 0; member < MOST_MEMBERS; member++)
        who.rests[member] = member % 2 ? 0x1p-20 : 0.5;
    ensemble model = ensemble_from(&who, MPS_COMPLEX128, 50, MOST_MEMBERS, 300);
    for (int k = 0; k < 4 && !on_gpu(); k++) {
        answer first = {0};
        for (int threads = 1; threads <= 7; threads += 2) {
            describe_case("case %d, %d threads", k, threads);
            OK(mps_context_set_threads(context, threads));
            OK(mps_profile_start(context));
            mps_solver *solver = lu_solver(&model, (mps_solver_options){.discard_factors = k % 2});
            const mps_solve_options how = {.op = k < 2 ? MPS_OP_NONE : MPS_OP_ADJOINT};
            answer got = solve_at_random(&(random_stream){3}, solver, &model, 2, how), again = {0};
            CHECK((mps_profile_find(context, "lu_windows").launches > 0) == (threads > 1));
            int refined = 0;
            for (int member = 0; member < MOST_MEMBERS; member++)
                refined += got.report.iterations[member] > 0;
            CHECK(refined > 0);
            for (int at = 0; at < 50 * 2 * MOST_MEMBERS && threads > 1; at++)
                CHECK(at % MOST_MEMBERS == 6 || all_close(&got.x[at], &first.x[at], 1, 1e-13));
            solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &again);
            free_answer(&again);
            if (threads == 1)
                first = got;
            else
                free_answer(&got);
            mps_solver_destroy(solver);
        }
        free_answer(&first);
    }
    free_ensemble(&model);
    if (on_gpu())
        skip_case("only the host has threads");
}

static bool count_down(void *looks_left, const mps_progress *progress) {
    (void)progress;
    return (*(int *)looks_left)-- != 0;
}

static void a_solve_cancelled_at_any_look_leaves_the_solver_usable(void) {
    cast who = thirds();
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 24, 150, 100);
    random_stream stream = {4};
    bool was_cancelled = true;
    for (int looks = 0; was_cancelled; looks++) {
        describe_case("%d looks", looks);
        int left = looks;
        mps_solver *solver = lu_solver(
            &model, (mps_solver_options){.monitor = {count_down, &left, 0}, .workspace_bytes = 1});
        answer got = solve_at_random(&stream, solver, &model, 1, (mps_solve_options){0});
        was_cancelled = got.status == MPS_ERROR_CANCELLED;
        CHECK(was_cancelled || looks >= 3);
        for (int member = 0; member < 150 && was_cancelled; member++)
            CHECK(got.report.status[member] == MPS_MEMBER_ITERATION_LIMIT ||
                  is_well_solved(&model, &got, member));
        left = -1;
        solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &got);
        free_answer(&got);
        mps_solver_destroy(solver);
    }
    free_ensemble(&model);
}

static void factors_stay_within_their_budget_or_are_refused(void) {
    cast who = {0};
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 200, 150, 1000); /* about 16,000 entries */
    mps_memory_trim(context);
    const int64_t before = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes;
    mps_solver *solver = lu_solver(&model, (mps_solver_options){.factor_bytes = 2 << 20});
    answer got = {0};
    solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &got);
    CHECK(mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes - before < 6 << 20);
    mps_solver_destroy(solver);
    free_answer(&got);

    solver = lu_solver(&model, (mps_solver_options){.factor_bytes = 50000});
    got = solve_at_random(&(random_stream){1}, solver, &model, 1, (mps_solve_options){0});
    FAILS(got.status, MPS_ERROR_MEMORY,
          "bytes, which is more memory than is available; try a Krylov");
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

/* A random graph has no small separators, so about a third of it ends up dense. */
static void hopeless_fill_is_refused_from_the_ordering_alone(void) {
    enum {
        ROWS = 120000
    };
    random_stream stream = {1};
    triplets pattern = random_triplets(&stream, ROWS, ROWS, 5 * ROWS);
    for (int64_t row = 0; row < ROWS; row++)
        add_triplet(&pattern, row, row);
    ensemble model =
        ensemble_of(pattern, MPS_FLOAT64, 1, random_scalars(&stream, MPS_FLOAT64, pattern.count));
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    answer got = solve_at_random(&stream, solver, &model, 1, (mps_solve_options){0});
    FAILS(got.status, MPS_ERROR_MEMORY, "whose analysis needs");
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void running_out_of_memory_leaves_the_solver_usable(void) {
    cast who = thirds();
    OK(mps_context_set_threads(context, 2));
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 36, 48, 250); /* enough for both threads */
    mps_complex128 *b = random_scalars(&(random_stream){1}, MPS_FLOAT64, 36);
    mps_vector rhs = vector_of(MPS_FLOAT64, 36, 1, 1, b), x;
    OK(mps_vector_create(context, "x", MPS_FLOAT64, 36, 1, 48, &x));
    bool has_failed = true;
    for (int64_t nth = 0; has_failed; nth += on_gpu() ? 15 : 1) {
        describe_case("allocation %d", (int)nth);
        mps_memory_trim(context);
        mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
        const mps_solve_options options = {.op = MPS_OP_TRANSPOSE};
        fail_allocation(nth);
        const mps_status status = mps_solver_solve(solver, &rhs, &x, &options, NULL);
        has_failed = fail_allocation(-1);
        CHECK(status == MPS_ERROR_UNSOLVED || (has_failed && status == MPS_ERROR_MEMORY));
        answer got = {0};
        solve_and_check(&who, solver, &model, 1, options, &got);
        free_answer(&got);
        mps_solver_destroy(solver);
    }
    free(b);
    mps_vector_destroy(&rhs);
    mps_vector_destroy(&x);
    free_ensemble(&model);
}

const test_case test_cases[] = {
    TEST_CASE(refactoring_and_solving_again_allocates_nothing),
    TEST_CASE(a_power_of_two_of_members_is_solved_window_by_window),
    TEST_CASE(threads_with_windows_of_their_own_give_the_same_answers),
    TEST_CASE(a_solve_cancelled_at_any_look_leaves_the_solver_usable),
    TEST_CASE(factors_stay_within_their_budget_or_are_refused),
    TEST_CASE(hopeless_fill_is_refused_from_the_ordering_alone),
    TEST_CASE(running_out_of_memory_leaves_the_solver_usable),
    TEST_END,
};
