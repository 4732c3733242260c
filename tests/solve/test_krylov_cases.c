/* Systems with known answers, under every Krylov method and schedule. */
#include "solve/problems.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EACH_KRYLOV(options) for (int krylov = 0; next_krylov(&krylov, &(options));)

static void only_the_bad_member_is_flagged(void) {
    for (int variant = 0; variant < 4; variant++) {
        const double corner = variant / 2 ? NAN : 4;
        const double good[2][4] = {{2, 1, 1, 2}, {3, 1, 1, 3}}, bad[4] = {1, 2, 2, corner};
        const int at = variant % 2;
        double dense[3][4], b[3][2] = {{3, 3}, {3, 3}, {4, 4}};
        memcpy(dense[at], bad, sizeof bad);
        memcpy(dense[1 - at], good[0], sizeof bad);
        memcpy(dense[2], good[1], sizeof bad);
        memcpy(b[at], (double[]){1, 0}, sizeof *b);
        problem p = dense_problem(MPS_FLOAT64, 2, 3, *dense, *b);
        mps_solver_options options = {0};
        int krylov = 0;
        do { /* "auto" first */
            answer found = solve_problem(&p, options);
            CHECK(found.status == MPS_ERROR_UNSOLVED && found.report.failed == 1);
            CHECK(!isnan(corner) || found.report.status[at] == MPS_MEMBER_NOT_FINITE);
            CHECK(x_is(&p, &found, 1 - at, (double[]){1, 1}, 1e-12));
            CHECK(x_is(&p, &found, 2, (double[]){1, 1}, 1e-12));
            free_answer(&found);
        } while (next_krylov(&krylov, &options));
        free_problem(&p);
    }
}

static void a_zero_b_takes_no_iterations(void) {
    problem p = dense_problem(MPS_FLOAT64, 2, 2, (double[]){4, 1, 1, 3, 4, 1, 1, 3},
                              (double[]){0, 0, 6, 7});
    mps_solver_options options = {0};
    make_matrix(&p);
    EACH_KRYLOV(options) {
        mps_solver *solver = NULL;
        OK(mps_solver_create(p.matrix, &options, &solver));
        for (int guesses = 0; guesses < 2; guesses++) {
            answer found =
                solve_with(solver, &p, &options, (mps_solve_options){.has_guess = guesses},
                           (mps_complex128[]){{5, 0}, {5, 0}, {5, 0}, {5, 0}});
            CHECK(x_is(&p, &found, 0, (double[]){0, 0}, 0) && found.report.iterations[0] == 0);
            CHECK(x_is(&p, &found, 1, (double[]){1, 2}, 1e-12));
            free_answer(&found);
        }
        mps_solver_destroy(solver);
    }
    free_problem(&p);
}

static void members_finish_at_different_steps(void) {
    problem p = dense_problem(MPS_FLOAT64, 2, 2, (double[]){1, 0, 0, 1, 1, 0, 0, 2},
                              (double[]){1, 1, 1, 1});
    mps_solver_options options = {.precond = MPS_PRECOND_NONE};
    EACH_KRYLOV(options) {
        answer found = solve_problem(&p, options);
        CHECK(x_is(&p, &found, 0, (double[]){1, 1}, 1e-14) && found.report.iterations[0] == 1);
        CHECK(x_is(&p, &found, 1, (double[]){1, 0.5}, 1e-14) && found.report.iterations[1] == 2);
        free_answer(&found);
    }
    free_problem(&p);
}

static void jacobi_solves_a_diagonal_at_the_half_step(void) {
    problem p = dense_problem(MPS_FLOAT64, 3, 1, (double[]){2, 0, 0, 0, 4, 0, 0, 0, 8},
                              (double[]){2, 8, 24});
    mps_solver_options options = {.precond = MPS_PRECOND_JACOBI};
    EACH_KRYLOV(options) {
        answer found = solve_problem(&p, options);
        CHECK(x_is(&p, &found, 0, (double[]){1, 2, 3}, 1e-15) && found.report.iterations[0] == 1);
        free_answer(&found);
    }
    free_problem(&p);
}

static void a_rotation_breaks_all_but_gmres(void) {
    problem p = dense_problem(MPS_FLOAT64, 2, 1, (double[]){0, 1, -1, 0}, (double[]){1, 0});
    mps_solver_options options = {0};
    int krylov = 0;
    do {
        answer found = solve_problem(&p, options);
        if (options.method == MPS_METHOD_CG || options.method == MPS_METHOD_BICGSTAB)
            CHECK(found.report.status[0] == MPS_MEMBER_BREAKDOWN);
        else
            CHECK(x_is(&p, &found, 0, (double[]){0, 1}, 1e-15));
        free_answer(&found);
    } while (next_krylov(&krylov, &options));
    free_problem(&p);
}

static void an_unsuitable_member_has_its_own_status(void) {
    const double dense[] = {2, 1, 1, 2, 0, 1, 1, 2, 1, 2, 2, 1, -2, 1, 1, -2};
    problem p = dense_problem(MPS_FLOAT64, 2, 4, dense, (double[]){3, 3, 1, 3, 1, 0, -3, 0});
    mps_solver_options options = {.precond = MPS_PRECOND_JACOBI};
    EACH_KRYLOV(options) {
        answer found = solve_problem(&p, options);
        CHECK(x_is(&p, &found, 0, (double[]){1, 1}, 1e-12));
        CHECK(found.report.status[1] == MPS_MEMBER_BREAKDOWN); /* a zero diagonal */
        CHECK(options.method == MPS_METHOD_CG
                  ? found.report.status[2] == MPS_MEMBER_BREAKDOWN /* indefinite */
                  : x_is(&p, &found, 2, (double[]){-1.0 / 3, 2.0 / 3}, 1e-12));
        CHECK(x_is(&p, &found, 3, (double[]){2, 1}, 1e-12));
        free_answer(&found);
    }
    free_problem(&p);
}

static void threads_agree_on_scaled_diagonals(void) {
    triplets diagonal = {.rows = 8, .columns = 8};
    for (int row = 0; row < 8; row++)
        add_triplet(&diagonal, row, row);
    problem p = blank_problem(MPS_FLOAT64, diagonal, 33);
    for (int row = 0; row < 8; row++)
        for (int member = 0; member < 33; member++)
            p.values[row * 33 + member].re = p.b[row * 33 + member].re = (row + 1) * (member + 1);
    mps_solver_options options = {.precond = MPS_PRECOND_NONE};
    EACH_KRYLOV(options) {
        for (int run = 0; run < (on_gpu() ? 4 : 400); run++) {
            OK(mps_context_set_threads(context, (int[]){1, 2, 3, 8}[run % 4]));
            answer found = solve_problem(&p, options);
            for (int member = 0; member < 33; member++)
                CHECK(x_is(&p, &found, member, (double[]){1, 1, 1, 1, 1, 1, 1, 1}, 1e-7));
            free_answer(&found);
        }
    }
    free_problem(&p);
}

static void the_scale_of_a_member_does_not_matter(void) {
    for (int type = 0; type < 4; type++) {
        problem p = poisson_problem(scalar_types[type], 5, 3);
        const double scale = is_double_type(p.dtype) ? 1e50 : 1e10;
        for (int64_t at = 0; at < p.pattern.count * 3; at++)
            p.values[at].re *= pow(scale, (double)(at % 3 - 1));
        for (int64_t at = 0; at < p.pattern.rows * 3; at++)
            p.b[at].re *= pow(scale, (double)(at % 3 - 1));
        for (mps_precond precond = MPS_PRECOND_NONE; precond <= MPS_PRECOND_JACOBI; precond++) {
            mps_solver_options options = {.precond = precond};
            EACH_KRYLOV(options) {
                answer found = solve_problem(&p, options);
                CHECK(found.status == MPS_SUCCESS);
                for (int64_t at = 0; at < p.pattern.rows * 3; at++)
                    CHECK(all_close(&found.x[at], &found.x[at / 3 * 3 + 1], 1,
                                    is_double_type(p.dtype) ? 1e-8 : 1e-4));
                free_answer(&found);
            }
        }
        free_problem(&p);
    }
}

/* A cubic on which the five-point Laplacian is exact, and not zero. */
static double cubic(int64_t side, int64_t row) {
    const int64_t i = row / side;
    const double y = (double)i / (double)side, x = (double)(row % side) / (double)side;
    return 1 + x * x * x - 2 * y * y + x * y;
}

static void penalty_rows_do_not_hide_the_error(void) {
    for (int64_t side = 64; side >= 32; side -= 32) { /* the second fits a GPU's registers */
        problem p = poisson_problem(MPS_FLOAT64, side, 1);
        double *exact = malloc(side * side * sizeof *exact);
        memset(p.b, 0, side * side * sizeof *p.b);
        for (int64_t entry = 0; entry < p.pattern.count; entry++) {
            const place at = p.pattern.at[entry];
            const bool is_edge = at.row / side % (side - 1) == 0 || at.row % side % (side - 1) == 0;
            p.values[entry].re += is_edge && at.row == at.column ? 1e12 : 0;
            p.b[at.row].re += p.values[entry].re * cubic(side, at.column);
            exact[at.row] = cubic(side, at.row);
        }
        const mps_solver_options ways[] = {
            {0},
            {.method = MPS_METHOD_CG, .precond = MPS_PRECOND_JACOBI, .schedule = MPS_SCHEDULE_WIDE},
            {.method = MPS_METHOD_CG, .schedule = MPS_SCHEDULE_RESIDENT}};
        for (int way = 0; way < COUNT_OF(ways); way++) {
            answer found = solve_problem(&p, ways[way]);
            CHECK(x_is(&p, &found, 0, exact, 3e-5));
            free_answer(&found);
        }
        free(exact);
        free_problem(&p);
    }
}

static void float_poisson_stops_at_the_rounding_limit(void) {
    problem p = poisson_problem(MPS_FLOAT32, 256, 1);
    for (mps_method method = MPS_METHOD_AUTO; method <= MPS_METHOD_CG; method++) {
        answer found = solve_problem(&p, (mps_solver_options){.method = method});
        CHECK(found.report.status[0] == MPS_MEMBER_ROUNDING_LIMIT);
        CHECK(found.report.iterations[0] < 2000 && found.report.retried == 0);
        free_answer(&found);
    }
    free_problem(&p);
}

static bool is_included(int64_t side, int64_t row) {
    return llabs(row / side - side / 2) < side / 4 && llabs(row % side - side / 2) < side / 4;
}

static void a_stiff_inclusion_is_solved(void) {
    const int64_t side = 96;
    problem p = poisson_problem(MPS_FLOAT64, side, 1);
    double *extra = calloc(side * side, sizeof *extra);
    for (int pass = 0; pass < 2; pass++)
        for (int64_t entry = 0; entry < p.pattern.count; entry++) {
            const place at = p.pattern.at[entry];
            if (at.row == at.column) {
                p.values[entry].re += pass * extra[at.row];
            } else if (pass == 0 && is_included(side, at.row) && is_included(side, at.column)) {
                p.values[entry].re = -1e6;
                extra[at.row] += 1e6 - 1;
            }
        }
    for (mps_method method = MPS_METHOD_AUTO; method <= MPS_METHOD_CG; method++) {
        answer found = solve_problem(&p, (mps_solver_options){.method = method});
        CHECK(found.status == MPS_SUCCESS && found.report.retried == 0);
        free_answer(&found);
    }
    free(extra);
    free_problem(&p);
}

static void patterns_of_one_size_are_not_confused(void) {
    random_stream stream = {1};
    mps_solver_options options = {0};
    for (int shift = 1; shift < 4; shift++) {
        triplets ring = {.rows = 7, .columns = 7};
        for (int row = 0; row < 7; row++) {
            add_triplet(&ring, row, row);
            add_triplet(&ring, row, (row + shift) % 7);
            add_triplet(&ring, (row + shift) % 7, row);
        }
        problem p = dominant_problem(&stream, MPS_FLOAT64, ring, 3, true);
        EACH_KRYLOV(options) {
            answer found = solve_problem(&p, options);
            CHECK(found.status == MPS_SUCCESS);
            free_answer(&found);
        }
        free_problem(&p);
    }
}

static void an_empty_matrix_is_solved(void) {
    problem p = blank_problem(MPS_FLOAT64, (triplets){0}, 2);
    mps_solver_options options = {0};
    EACH_KRYLOV(options) {
        answer found = solve_problem(&p, options);
        CHECK(found.status == MPS_SUCCESS && found.report.iterations[1] == 0);
        free_answer(&found);
    }
    free_problem(&p);
}

const test_case test_cases[] = {TEST_CASE(only_the_bad_member_is_flagged),
                                TEST_CASE(a_zero_b_takes_no_iterations),
                                TEST_CASE(members_finish_at_different_steps),
                                TEST_CASE(jacobi_solves_a_diagonal_at_the_half_step),
                                TEST_CASE(a_rotation_breaks_all_but_gmres),
                                TEST_CASE(an_unsuitable_member_has_its_own_status),
                                TEST_CASE(threads_agree_on_scaled_diagonals),
                                TEST_CASE(the_scale_of_a_member_does_not_matter),
                                TEST_CASE(penalty_rows_do_not_hide_the_error),
                                TEST_CASE(float_poisson_stops_at_the_rounding_limit),
                                TEST_CASE(a_stiff_inclusion_is_solved),
                                TEST_CASE(patterns_of_one_size_are_not_confused),
                                TEST_CASE(an_empty_matrix_is_solved),
                                TEST_END};
