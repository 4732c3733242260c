/* Members that need different pivots: who is solved how, what is kept, and what memory it takes. */
#include "solve/lu_trials.h"
#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_MEMBERS = 150
};

typedef struct cast {
    int styles[MOST_MEMBERS];
    double rests[MOST_MEMBERS];
} cast;

static int style_in(int64_t member, void *state) {
    return ((const cast *)state)->styles[member];
}

static double rest_in(int64_t member, void *state) {
    return ((const cast *)state)->rests[member];
}

static ensemble ensemble_from(cast *who, mps_dtype dtype, int64_t rows, int64_t members,
                              int64_t extras) {
    random_stream stream = {(uint64_t)(rows + extras)};
    return mixed_ensemble(&stream,
                          (mixture){dtype, rows, members, 3, extras, style_in, rest_in, who});
}

/* Each style has zeros where the others have pivots. Every third member has style 1. */
static cast thirds(void) {
    cast who = {0};
    for (int member = 1; member < MOST_MEMBERS; member += 3)
        who.styles[member] = 1;
    who.styles[5] = 2;
    who.styles[6] = SINGULAR_STYLE;
    return who;
}

static void check_cast(const cast *who, const ensemble *model, const answer *got,
                       const uint8_t *active) {
    for (int64_t member = 0; member < model->members; member++)
        if (active && !active[member])
            CHECK(got->report.status[member] == MPS_MEMBER_SKIPPED && got->x[member].re == 7);
        else if (who->styles[member] == SINGULAR_STYLE)
            CHECK(is_flagged(model, got, member, MPS_MEMBER_SINGULAR));
        else if (who->styles[member] == NAN_STYLE)
            CHECK(is_flagged(model, got, member, MPS_MEMBER_NOT_FINITE));
        else
            CHECK(is_well_solved(model, got, member));
}

static void solve_and_check(const cast *who, mps_solver *solver, const ensemble *model,
                            int64_t columns, mps_solve_options options, answer *got) {
    static random_stream stream = {11};
    free_answer(got);
    *got = solve_at_random(&stream, solver, model, columns, options);
    REQUIRE(got->status == MPS_SUCCESS || got->status == MPS_ERROR_UNSOLVED);
    check_cast(who, model, got, options.active);
}

static void run_trial(random_stream *stream, mps_dtype dtype) {
    const int64_t rows = random_integer(stream, 3, 40);
    const int64_t members = random_integer(stream, 1, MOST_MEMBERS);
    const double rests[] = {0, 0x1p-60, 0x1p-25, 0x1p-8, 1};
    cast who;
    uint8_t active[MOST_MEMBERS];
    for (int member = 0; member < members; member++) {
        const bool is_bad = random_integer(stream, 0, 9) == 0;
        who.styles[member] = (int)random_integer(stream, is_bad ? NAN_STYLE : 0, is_bad ? -1 : 2);
        who.rests[member] = rests[random_integer(stream, 0, COUNT_OF(rests) - 1)];
        active[member] = random_integer(stream, 0, 3) > 0;
    }
    ensemble model = ensemble_from(&who, dtype, rows, members, rows * random_integer(stream, 0, 6));
    const mps_solver_options options = {.discard_factors = random_integer(stream, 0, 2) == 0,
                                        .workspace_bytes = random_integer(stream, 0, 1) << 17};
    mps_solver *solver = lu_solver(&model, options);
    answer got = {0};
    for (int solve = 0; solve < 3; solve++)
        solve_and_check(&who, solver, &model, random_integer(stream, 1, 2),
                        (mps_solve_options){.op = (mps_op)random_integer(stream, 0, 2),
                                            .active = random_integer(stream, 0, 2) ? NULL : active},
                        &got);
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void every_member_of_a_random_mixture_is_solved_or_flagged(void) {
    for (int isa = 0; next_isa(&isa);)
        for (int seed = 0; seed < (on_gpu() ? 16 : 60); seed++) {
            describe_case("seed %d", seed);
            random_stream stream = {(uint64_t)seed};
            run_trial(&stream, scalar_types[seed % 4]);
        }
}

static int64_t launches(const char *label) {
    return mps_profile_find(context, label).launches;
}

static void the_report_says_who_was_pivoted_again_and_their_factors_are_kept(void) {
    cast who = thirds();
    who.styles[6] = 2;
    ensemble model = ensemble_from(&who, MPS_COMPLEX128, 12, 90, 20);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    answer got = {0};
    for (mps_op op = MPS_OP_NONE; op <= MPS_OP_ADJOINT; op++) {
        OK(mps_profile_start(context));
        solve_and_check(&who, solver, &model, 1, (mps_solve_options){.op = op}, &got);
        const mps_pivots expected[] = {MPS_PIVOTS_SHARED, MPS_PIVOTS_GROUP, MPS_PIVOTS_OWN};
        for (int member = 0; member < 90; member++)
            CHECK(got.report.pivots[member] == (int32_t)expected[who.styles[member]]);
        CHECK(got.report.repivoted == 32);
        CHECK((launches("lu_eliminate") > 0) == (op == MPS_OP_NONE));
    }
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void refinement_mends_a_small_pivot(void) {
    ensemble model = dense_ensemble(MPS_FLOAT64, 2, 2, (double[]){4, 1, 1, 4, 1e-7, 1, 1, 1e-7});
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    answer got = {0};
    solve_and_check(&(cast){0}, solver, &model, 1, (mps_solve_options){0}, &got);
    CHECK(got.report.repivoted == 0);
    CHECK(got.report.iterations[0] == 0 && got.report.iterations[1] == 1);
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void an_untypical_representative_gives_way(void) {
    cast who = {.styles = {1}};
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 10, 40, 10);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    answer got = {0};
    solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &got);
    CHECK(got.report.repivoted == 39);
    OK(mps_crs_scale(model.matrix, mps_real(1)));
    solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &got);
    CHECK(got.report.repivoted == 1 && got.report.pivots[0] == MPS_PIVOTS_OWN);
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void changed_values_are_noticed_and_old_factors_only_precondition(void) {
    cast who = thirds();
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 15, 60, 30);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){.rtol = 1e-15});
    answer got = {0};
    solve_and_check(&who, solver, &model, 1, (mps_solve_options){0}, &got);
    for (int keep = 0; keep < 2; keep++) {
        for (int64_t k = 0; k < model.pattern.count * 60; k++)
            model.values[k].re *= 1 + (double)(k % 7) / 16;
        const mps_view values = view_for(MPS_FLOAT64, model.values, model.pattern.count, 60);
        OK(mps_crs_set_values(model.matrix, &values));
        solve_and_check(&who, solver, &model, 1, (mps_solve_options){.keep_preconditioner = keep},
                        &got);
        CHECK((got.report.iterations[0] > 1) == keep);
    }
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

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
    mps_context_options options = test_options();
    options.threads = 1;
    reopen_context(&options);
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 60, 128, 300);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    answer got = {0};
    solve_and_check(&who, solver, &model, 2, (mps_solve_options){.active = active}, &got);
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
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
            &model, (mps_solver_options){.monitor = {count_down, &left}, .workspace_bytes = 1});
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

static void chosen_rows_are_those_of_the_whole_answer(void) {
    cast who = thirds();
    ensemble model = ensemble_from(&who, MPS_COMPLEX128, 30, 100, 60);
    mps_solver *solver = lu_solver(
        &model, (mps_solver_options){.discard_factors = true, .workspace_bytes = 1 << 16});
    random_stream first = {2}, second = {2};
    const int64_t rows[] = {29, 0, 29};
    answer whole = solve_at_random(&first, solver, &model, 2, (mps_solve_options){0});
    answer some = solve_at_random(&second, solver, &model, 2,
                                  (mps_solve_options){.rows = rows, .row_count = 3});
    CHECK(some.status == MPS_ERROR_UNSOLVED && some.report.failed == 2);
    for (int k = 0; k < 3 * 200; k++)
        CHECK(k % 100 == 6
                  ? isnan(some.x[k].re)
                  : all_close(&some.x[k], &whole.x[rows[k / 200] * 200 + k % 200], 1, 1e-14));
    free_answer(&some);
    some = solve_at_random(&second, solver, &model, 1,
                           (mps_solve_options){.rows = (int64_t[]){30}, .row_count = 1});
    FAILS(some.status, MPS_ERROR_ARGUMENT, "30");
    free_answer(&some);
    free_answer(&whole);
    mps_solver_destroy(solver);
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
    FAILS(got.status, MPS_ERROR_MEMORY, "bytes, which is more than is available; try a Krylov");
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
    ensemble model = ensemble_from(&who, MPS_FLOAT64, 24, 40, 150);
    mps_complex128 *b = random_scalars(&(random_stream){1}, MPS_FLOAT64, 24);
    mps_vector rhs = vector_of(MPS_FLOAT64, 24, 1, 1, b), x;
    OK(mps_vector_create(context, "x", MPS_FLOAT64, 24, 1, 40, &x));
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

/* By Gaussian elimination with partial pivoting. */
static double complex dense_determinant(const ensemble *model, int64_t member) {
    const int64_t n = model->pattern.rows;
    double complex *a = (double complex *)dense_member(model, member), determinant = 1;
    for (int64_t k = 0; k < n && determinant != 0; k++) {
        int64_t pivot = k;
        for (int64_t i = k; i < n; i++)
            pivot = cabs(a[i * n + k]) > cabs(a[pivot * n + k]) ? i : pivot;
        for (int64_t j = 0; j < n; j++) {
            const double complex held = a[k * n + j];
            a[k * n + j] = a[pivot * n + j];
            a[pivot * n + j] = held;
        }
        determinant *= pivot == k ? a[k * n + k] : -a[k * n + k];
        for (int64_t i = k + 1; i < n; i++)
            for (int64_t j = n - 1; j >= k; j--)
                a[i * n + j] -= a[i * n + k] / a[k * n + k] * a[k * n + j];
    }
    free(a);
    return determinant;
}

static void log_determinants_come_from_sound_pivots(void) {
    cast who = thirds();
    who.styles[8] = NAN_STYLE;
    for (int member = 0; member < 50; member++)
        who.rests[member] = member % 2 ? 0x1p-20 : 0.5;
    for (int k = 0; k < 8; k++) {
        const mps_dtype dtype = scalar_types[k % 4];
        describe_case("%s", mps_dtype_name(dtype));
        ensemble model = ensemble_from(&who, dtype, 17 + k, 50, 100);
        mps_solver *solver = lu_solver(&model, (mps_solver_options){.discard_factors = k >= 4});
        mps_complex128 signs[50];
        double logs[50];
        OK(mps_solver_log_determinant(solver, signs, logs));
        CHECK(signs[6].re == 0 && logs[6] == -INFINITY && isnan(logs[8]));
        for (int member = 0; member < 50; member++) {
            if (who.styles[member] < 0)
                continue;
            const double complex got =
                (signs[member].re + I * signs[member].im) * exp(logs[member]);
            CHECK(cabs(got / dense_determinant(&model, member) - 1) < 1000 * epsilon_of(dtype));
        }
        mps_solver_destroy(solver);
        free_ensemble(&model);
    }
}

const test_case test_cases[] = {
    TEST_CASE(every_member_of_a_random_mixture_is_solved_or_flagged),
    TEST_CASE(the_report_says_who_was_pivoted_again_and_their_factors_are_kept),
    TEST_CASE(refinement_mends_a_small_pivot),
    TEST_CASE(an_untypical_representative_gives_way),
    TEST_CASE(changed_values_are_noticed_and_old_factors_only_precondition),
    TEST_CASE(refactoring_and_solving_again_allocates_nothing),
    TEST_CASE(a_power_of_two_of_members_is_solved_window_by_window),
    TEST_CASE(a_solve_cancelled_at_any_look_leaves_the_solver_usable),
    TEST_CASE(chosen_rows_are_those_of_the_whole_answer),
    TEST_CASE(factors_stay_within_their_budget_or_are_refused),
    TEST_CASE(hopeless_fill_is_refused_from_the_ordering_alone),
    TEST_CASE(running_out_of_memory_leaves_the_solver_usable),
    TEST_CASE(log_determinants_come_from_sound_pivots),
    TEST_END,
};
