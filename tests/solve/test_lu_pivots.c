/* Members that need different pivots: who is solved how, and what is kept. */
#include "solve/lu_casts.h"
#include <complex.h>
#include <math.h>
#include <stdlib.h>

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
    TEST_CASE(chosen_rows_are_those_of_the_whole_answer),
    TEST_CASE(log_determinants_come_from_sound_pivots),
    TEST_END,
};
