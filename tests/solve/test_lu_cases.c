/* Small systems with known answers, and the ways in which a direct solver is used. */
#include "solve/lu_trials.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Solves dense[member][row][column] x = b[member][row]. `expected` is like b, with NaN for a member
 * that must have the status `failure`. */
static void check_dense(mps_dtype dtype, mps_method method, int64_t rows, int64_t members,
                        const double *dense, const double *b, const double *expected,
                        mps_member_status failure) {
    ensemble model = dense_ensemble(dtype, rows, members, dense);
    mps_complex128 *rhs = calloc((size_t)(rows * members), sizeof *rhs);
    for (int64_t k = 0; k < rows * members; k++)
        rhs[k].re = b[k % members * rows + k / members];
    mps_solver *solver = NULL;
    OK(mps_solver_create(model.matrix, &(mps_solver_options){.method = method}, &solver));
    answer got = solve_for(solver, &model, 1, rhs, (mps_solve_options){0});
    int64_t failed = 0;
    for (int64_t member = 0; member < members; member++) {
        const double *x = expected + member * rows;
        failed += isnan(x[0]) != 0;
        CHECK(isnan(x[0]) ? is_flagged(&model, &got, member, failure)
                          : mps_member_is_solved(got.report.status[member]));
        for (int64_t row = 0; row < rows && !isnan(x[0]); row++)
            CHECK(all_close(&got.x[row * members + member], &(mps_complex128){x[row], 0}, 1,
                            8 * epsilon_of(dtype)));
    }
    CHECK(got.report.failed == failed);
    CHECK(got.status == (failed ? MPS_ERROR_UNSOLVED : MPS_SUCCESS));
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void check_lu(int64_t rows, int64_t members, const double *dense, const double *b,
                     const double *expected, mps_member_status failure) {
    for (int t = 0; t < COUNT_OF(scalar_types); t++) {
        describe_case("%s", mps_dtype_name(scalar_types[t]));
        check_dense(scalar_types[t], MPS_METHOD_LU, rows, members, dense, b, expected, failure);
    }
}

static void a_member_is_not_held_to_anothers_pivots(void) {
    check_lu(2, 2, (double[]){4, 1, 1, 4, 1e-18, 1, 1, 1e-18}, (double[]){5, 5, 2, 3},
             (double[]){1, 1, 3, 2}, 0);
}

static void only_the_bad_member_is_flagged_wherever_it_stands(void) {
    check_lu(2, 3, (double[]){2, 1, 1, 2, 1, 2, 2, 4, 3, 1, 1, 3}, (double[]){3, 3, 1, 0, 4, 4},
             (double[]){1, 1, NAN, NAN, 1, 1}, MPS_MEMBER_SINGULAR);
    const double b[] = {1, 0, 3, 3, 4, 4}, x[] = {NAN, NAN, 1, 1, 1, 1};
    check_lu(2, 3, (double[]){1, 2, 2, 4, 2, 1, 1, 2, 3, 1, 1, 3}, b, x, MPS_MEMBER_SINGULAR);
    check_lu(2, 3, (double[]){1, NAN, 2, 4, 2, 1, 1, 2, 3, 1, 1, 3}, b, x, MPS_MEMBER_NOT_FINITE);
    check_lu(1, 2, (double[]){2, 2}, (double[]){INFINITY, 2}, (double[]){NAN, 1},
             MPS_MEMBER_NOT_FINITE);
}

static void a_good_member_is_solved_among_only_singular_candidates(void) {
    enum {
        MEMBERS = 9
    };
    double dense[MEMBERS][4] = {{0}}, b[MEMBERS][2], x[MEMBERS][2];
    for (int member = 0; member < MEMBERS; member++) {
        b[member][0] = b[member][1] = 2;
        x[member][0] = x[member][1] = member == MEMBERS - 1 ? 1 : NAN;
    }
    dense[MEMBERS - 1][1] = dense[MEMBERS - 1][2] = 2;
    check_lu(2, MEMBERS, dense[0], b[0], x[0], MPS_MEMBER_SINGULAR);
}

static void a_zero_right_hand_side_gives_zero(void) {
    check_lu(2, 2, (double[]){4, 1, 1, 3, 4, 1, 1, 3}, (double[]){0, 0, 6, 7},
             (double[]){0, 0, 1, 2}, 0);
}

static void a_rotation_has_no_diagonal_to_pivot_on(void) {
    const double dense[] = {0, 1, -1, 0}, b[] = {1, 0}, x[] = {0, 1};
    check_lu(2, 1, dense, b, x, 0);
    check_dense(MPS_FLOAT64, MPS_METHOD_AUTO, 2, 1, dense, b, x, 0);
}

static void scaling_a_member_does_not_change_its_answer(void) {
    for (int t = 0; t < COUNT_OF(scalar_types); t++) {
        const double big = is_double_type(scalar_types[t]) ? 1e50 : 0x1p33, a[] = {4, 1, 2, 3};
        double dense[3][4], b[3][2];
        for (int k = 0; k < 12; k++) {
            const double scale = pow(big, k / 4 - 1); /* NOLINT(bugprone-integer-division) */
            dense[k / 4][k % 4] = scale * a[k % 4];
            b[k / 4][k % 2] = scale * (k % 2 ? 8 : 6);
        }
        check_dense(scalar_types[t], MPS_METHOD_LU, 2, 3, dense[0], b[0],
                    (double[]){1, 2, 1, 2, 1, 2}, 0);
    }
}

static void diagonal_members_give_ones_on_any_thread_count(void) {
    enum {
        ROWS = 8,
        MEMBERS = 33
    };
    static double dense[MEMBERS][ROWS][ROWS], b[MEMBERS][ROWS], x[MEMBERS][ROWS];
    for (int s = 0; s < MEMBERS; s++)
        for (int i = 0; i < ROWS; i++) {
            dense[s][i][i] = b[s][i] = (s + 1) * (i + 1);
            x[s][i] = 1;
        }
    const int threads[] = {1, 2, 3, 8};
    for (int k = 0; k < (on_gpu() ? 1 : COUNT_OF(threads)); k++) {
        mps_context_options options = test_options();
        options.threads = threads[k];
        reopen_context(&options);
        for (int repeat = 0; repeat < 100; repeat++)
            check_dense(MPS_FLOAT64, MPS_METHOD_LU, ROWS, MEMBERS, dense[0][0], b[0], x[0], 0);
    }
}

static void a_pattern_with_an_empty_row_or_none_is_handled(void) {
    for (int rows = 0; rows <= 3; rows += 3) {
        triplets pattern = {.rows = rows, .columns = rows};
        for (int k = 0; k < rows; k++)
            add_triplet(&pattern, k / 2, k);
        random_stream stream = {1};
        ensemble model =
            random_ensemble(&stream, &pattern, (recipe){variants, MPS_FLOAT64, .members = 20});
        mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
        answer got = solve_at_random(&stream, solver, &model, 1, (mps_solve_options){0});
        for (int member = 0; member < 20; member++)
            CHECK(rows ? is_flagged(&model, &got, member, MPS_MEMBER_SINGULAR)
                       : is_well_solved(&model, &got, member));
        free_answer(&got);
        mps_solver_destroy(solver);
        free_ensemble(&model);
        free_triplets(&pattern);
    }
}

static void check_random_form(random_stream *stream, recipe how, int64_t rows, int64_t places) {
    triplets pattern = random_triplets(stream, rows, rows, places);
    for (int64_t k = 0; k < rows; k++)
        add_triplet(&pattern, k, rows - 1 - k);
    ensemble model = random_ensemble(stream, &pattern, how);
    /* Random values can be ill-conditioned, so it is the backward error that is checked. */
    mps_solver *solver = lu_solver(&model, (mps_solver_options){.rtol = 0.1});
    for (mps_op op = MPS_OP_NONE; op <= MPS_OP_ADJOINT; op++) {
        answer got =
            solve_at_random(stream, solver, &model, 1 + op % 2, (mps_solve_options){.op = op});
        for (int64_t member = 0; member < how.members; member++)
            CHECK(is_well_solved(&model, &got, member));
        free_answer(&got);
    }
    mps_solver_destroy(solver);
    free_ensemble(&model);
    free_triplets(&pattern);
}

static void every_type_form_and_op_is_solved(void) {
    const int64_t members[] = {1, 2, 3, 12, 33, 70};
    for (int isa = 0; next_isa(&isa);) {
        random_stream stream = {7};
        for (int k = 0; k < VARIANTS * COUNT_OF(scalar_types); k++) {
            const recipe how = {&variants[k / 4], scalar_types[k % 4],
                                members[random_integer(&stream, 0, COUNT_OF(members) - 1)],
                                .terms = 3};
            const int64_t rows = random_integer(&stream, 1, 30);
            describe_case("%s, %s, %d rows, %d members", how.variant->name,
                          mps_dtype_name(how.dtype), (int)rows, (int)how.members);
            check_random_form(&stream, how, rows, rows * random_integer(&stream, 1, 8));
        }
    }
}

/* Two solvers on patterns with as many entries: neither's analysis may serve the other. */
static void a_pattern_of_the_same_size_is_analysed_afresh(void) {
    random_stream stream = {3};
    for (int k = 0; k < 2; k++) {
        triplets pattern = {.rows = 9, .columns = 9};
        for (int row = 0; row < 9; row++) {
            add_triplet(&pattern, row, (row + k) % 9);
            add_triplet(&pattern, row, (row + 4) % 9);
        }
        ensemble model =
            random_ensemble(&stream, &pattern, (recipe){variants, MPS_FLOAT64, .members = 2});
        mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
        answer got = solve_at_random(&stream, solver, &model, 1, (mps_solve_options){0});
        CHECK(is_well_solved(&model, &got, 0) && is_well_solved(&model, &got, 1));
        free_answer(&got);
        mps_solver_destroy(solver);
        free_ensemble(&model);
        free_triplets(&pattern);
    }
}

/* With one or two members of heavy fill, threads and blocks share the large levels. */
static void sharing_rows_gives_the_same_bits(void) {
    for (int64_t members = 1; members <= 5; members += 4) {
        mps_complex128 *first = NULL;
        for (int run = 0; run < 2; run++) {
            mps_context_options options = test_options();
            options.threads = 3;
            reopen_context(&options);
            OK(mps_context_set_serial(context, run == 1 && !on_gpu()));
            random_stream stream = {5};
            triplets pattern = cube_triplets(9);
            mps_complex128 *values = random_scalars(&stream, MPS_FLOAT64, pattern.count * members);
            for (int64_t k = 0; k < pattern.count * members; k++)
                values[k].re +=
                    30 * (pattern.at[k / members].row == pattern.at[k / members].column);
            ensemble model = ensemble_of(pattern, MPS_FLOAT64, members, values);
            mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
            answer got = solve_at_random(&stream, solver, &model, 1, (mps_solve_options){0});
            for (int64_t member = 0; member < members; member++)
                CHECK(is_well_solved(&model, &got, member) && got.report.iterations[member] == 0);
            CHECK(got.report.repivoted == 0);
            CHECK(!first || all_close(got.x, first, pattern.rows * members, 0));
            free(first);
            first = got.x;
            free(got.b);
            mps_solver_destroy(solver);
            free_ensemble(&model);
        }
        free(first);
    }
}

const test_case test_cases[] = {
    TEST_CASE(a_member_is_not_held_to_anothers_pivots),
    TEST_CASE(only_the_bad_member_is_flagged_wherever_it_stands),
    TEST_CASE(a_good_member_is_solved_among_only_singular_candidates),
    TEST_CASE(a_zero_right_hand_side_gives_zero),
    TEST_CASE(a_rotation_has_no_diagonal_to_pivot_on),
    TEST_CASE(scaling_a_member_does_not_change_its_answer),
    TEST_CASE(diagonal_members_give_ones_on_any_thread_count),
    TEST_CASE(a_pattern_with_an_empty_row_or_none_is_handled),
    TEST_CASE(every_type_form_and_op_is_solved),
    TEST_CASE(a_pattern_of_the_same_size_is_analysed_afresh),
    TEST_CASE(sharing_rows_gives_the_same_bits),
    TEST_END,
};
