/* ILU(0) as a preconditioner, against the textbook loop on a dense copy. */
#include "solve/lu_trials.h"
#include <complex.h>
#include <math.h>
#include <stdlib.h>

static ensemble dominant_ensemble(triplets pattern, mps_dtype dtype, int64_t members) {
    mps_complex128 *values = random_scalars(&(random_stream){1}, dtype, pattern.count * members);
    for (int64_t k = 0; k < pattern.count * members; k++)
        if (pattern.at[k / members].row == pattern.at[k / members].column)
            values[k].re = 8;
    return ensemble_of(pattern, dtype, members, values);
}

static mps_solver *solver_with(const ensemble *model, mps_solver_options options) {
    mps_solver *solver = NULL;
    OK(mps_solver_create(model->matrix, &options, &solver));
    return solver;
}

/* (L U)^-1 b for one member, with b and the result `members` apart. */
static double complex *reference_application(const ensemble *model, int64_t member,
                                             const mps_complex128 *b) {
    const int64_t n = model->pattern.rows;
    double complex *a = (double complex *)dense_member(model, member);
    double complex *z = calloc((size_t)n, sizeof *z);
    for (int64_t i = 0; i < n; i++) {
        z[i] = b[i * model->members + member].re + I * b[i * model->members + member].im;
        for (int64_t k = 0; k < i; k++) {
            a[i * n + k] /= a[k * n + k];
            z[i] -= a[i * n + k] * z[k];
            for (int64_t j = k + 1; j < n; j++)
                a[i * n + j] -= a[i * n + j] != 0 ? a[i * n + k] * a[k * n + j] : 0;
        }
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        for (int64_t j = i + 1; j < n; j++)
            z[i] -= a[i * n + j] * z[j];
        z[i] /= a[i * n + i];
    }
    free(a);
    return z;
}

/* One step of GMRES from zero gives a multiple of the preconditioned right-hand side. */
static void the_factors_are_the_textbooks(void) {
    for (int isa = 0; next_isa(&isa);)
        for (int t = 0; t < COUNT_OF(scalar_types); t++) {
            describe_case("%s", mps_dtype_name(scalar_types[t]));
            ensemble model = dominant_ensemble(cube_triplets(4), scalar_types[t], 19);
            mps_solver *solver =
                solver_with(&model, (mps_solver_options){.method = MPS_METHOD_GMRES,
                                                         .precond = MPS_PRECOND_ILU0,
                                                         .max_iterations = 1});
            answer got =
                solve_at_random(&(random_stream){2}, solver, &model, 1, (mps_solve_options){0});
            for (int64_t member = 0; member < 19; member++) {
                double complex *z = reference_application(&model, member, got.b);
                const double complex *x = (const double complex *)got.x + member;
                double complex along = 0, length = 0;
                for (int64_t row = 0; row < 64; row++) {
                    along += conj(z[row]) * x[row * 19];
                    length += conj(z[row]) * z[row];
                }
                CHECK(cabs(along / length - 1) < 0.5);
                for (int64_t row = 0; row < 64; row++)
                    CHECK(cabs(x[row * 19] - along / length * z[row]) <
                          16 * epsilon_of(scalar_types[t]));
                free(z);
            }
            free_answer(&got);
            mps_solver_destroy(solver);
            free_ensemble(&model);
        }
}

static triplets band(int64_t rows) {
    triplets pattern = {.rows = rows, .columns = rows};
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = row - 2; column <= row + 1; column++)
            if (column >= 0 && column < rows)
                add_triplet(&pattern, row, column);
    return pattern;
}

/* A full band has no fill to drop. The small budget has the solver work on parts of the ensemble.
 */
static void a_band_is_solved_in_one_step_for_every_op(void) {
    ensemble model = dominant_ensemble(band(40), MPS_COMPLEX128, 100);
    for (int k = 0; k < 6; k++) {
        mps_solver *solver = solver_with(
            &model, (mps_solver_options){.method = k % 2 ? MPS_METHOD_GMRES : MPS_METHOD_BICGSTAB,
                                         .precond = MPS_PRECOND_ILU0,
                                         .workspace_bytes = 1 << 16});
        answer got = solve_at_random(&(random_stream){2}, solver, &model, 1,
                                     (mps_solve_options){.op = (mps_op)(k / 2)});
        for (int64_t member = 0; member < 100; member++)
            CHECK(is_well_solved(&model, &got, member) && got.report.iterations[member] == 1);
        free_answer(&got);
        mps_solver_destroy(solver);
    }
    free_ensemble(&model);
}

static void a_zero_pivot_is_that_members_breakdown(void) {
    ensemble model = dense_ensemble(MPS_FLOAT64, 2, 2, (double[]){0, 1, 1, 0, 2, 1, 1, 2});
    mps_solver *solver = solver_with(
        &model, (mps_solver_options){.method = MPS_METHOD_GMRES, .precond = MPS_PRECOND_ILU0});
    answer got = solve_at_random(&(random_stream){2}, solver, &model, 1, (mps_solve_options){0});
    CHECK(is_flagged(&model, &got, 0, MPS_MEMBER_BREAKDOWN) && is_well_solved(&model, &got, 1));
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

const test_case test_cases[] = {
    TEST_CASE(the_factors_are_the_textbooks),
    TEST_CASE(a_band_is_solved_in_one_step_for_every_op),
    TEST_CASE(a_zero_pivot_is_that_members_breakdown),
    TEST_END,
};
