/* mps_solver_correct: when it only substitutes, and when it checks. A NaN in b tells them apart. */
#include "solve/lu_trials.h"
#include <math.h>

/* Corrects b, which is [row][member], in place on the device, and brings x back in its stead. */
static mps_status correct(mps_solver *solver, double b[2][2]) {
    const mps_view array = mps_view_of_array(MPS_FLOAT64, b, 2, 2);
    mps_vector host, x;
    OK(mps_vector_borrow(context, &array, &host));
    OK(mps_vector_create(context, "x", MPS_FLOAT64, 2, 1, 2, &x));
    OK(mps_view_copy(context, &x.view, &host.view));
    const mps_status status = mps_solver_correct(solver, &x, &x);
    OK(mps_view_copy(context, &host.view, &x.view));
    mps_vector_destroy(&x);
    return status;
}

static bool is_checked(mps_solver *solver) {
    return correct(solver, (double[2][2]){{NAN, 1}, {1, 1}}) == MPS_ERROR_UNSOLVED;
}

/* For members whose rows sum to 5. */
static bool gives(mps_solver *solver, double expected) {
    double b[2][2] = {{5, 5}, {5, 5}};
    bool is_right = correct(solver, b) == MPS_SUCCESS;
    for (int k = 0; k < 4; k++)
        is_right &= fabs(b[k / 2][k % 2] - expected) < 1e-12;
    return is_right;
}

static const double ALIKE[] = {4, 1, 1, 4, 3, 2, 1, 4};

static void only_proven_factors_go_unchecked(void) {
    ensemble model = dense_ensemble(MPS_FLOAT64, 2, 2, ALIKE);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    for (int scale = 1; scale <= 4; scale *= 2) {
        CHECK(is_checked(solver));
        CHECK(gives(solver, 1.0 / scale));
        CHECK(!is_checked(solver));
        CHECK(gives(solver, 1.0 / scale));
        CHECK(mps_solver_correct(solver, NULL, NULL) == MPS_ERROR_ARGUMENT);
        OK(mps_crs_scale(model.matrix, mps_real(2)));
    }
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

static void other_pivots_and_discarded_factors_are_always_checked(void) {
    const double unlike[] = {5, 0, 0, 5, 0, 5, 5, 0};
    for (int discards = 0; discards < 2; discards++) {
        ensemble model = dense_ensemble(MPS_FLOAT64, 2, 2, discards ? ALIKE : unlike);
        mps_solver *solver = lu_solver(&model, (mps_solver_options){.discard_factors = discards});
        CHECK(gives(solver, 1));
        CHECK(gives(solver, 1));
        CHECK(is_checked(solver));
        mps_solver_destroy(solver);
        free_ensemble(&model);
    }
}

static void a_zero_right_hand_side_proves_nothing(void) {
    const double one_needs_a_swap[] = {4, 1, 1, 4, 1e-17, 1, 1, 1};
    ensemble model = dense_ensemble(MPS_FLOAT64, 2, 2, one_needs_a_swap);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    CHECK(correct(solver, (double[2][2]){{5, 0}, {5, 0}}) == MPS_SUCCESS);
    double b[2][2] = {{5, 1}, {5, 2}};
    CHECK(correct(solver, b) == MPS_SUCCESS);
    for (int k = 0; k < 4; k++)
        CHECK(fabs(b[k / 2][k % 2] - 1) < 1e-12);
    mps_solver_destroy(solver);
    free_ensemble(&model);
}

const test_case test_cases[] = {
    TEST_CASE(a_zero_right_hand_side_proves_nothing),
    TEST_CASE(only_proven_factors_go_unchecked),
    TEST_CASE(other_pivots_and_discarded_factors_are_always_checked),
    TEST_END,
};
