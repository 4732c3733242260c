/* Log-determinants. They are read from the factors during a solve with a made-up right-hand side,
 * whose check sees to it that each member's pivots are sound. */
#include "solve/direct/lu.h"
#include <mpsparse/blas.h>

static mps_status find_determinants(mps_solver *solver, mps_complex128 *signs, double *logs) {
    mps_context *context = solver->context;
    bool is_stale = false;
    MPS_TRY(mps_solver_prepare(solver, false, &is_stale));
    mps_vector probe, nothing;
    mps_log_determinant *found = NULL;
    MPS_TRY(mps_vector_take(context, solver->dtype, solver->rows, 1, 1, &probe));
    MPS_TRY(mps_vector_take(context, solver->dtype, 0, 1, solver->members, &nothing));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, solver->members, &found));
    MPS_TRY(mps_vector_fill_random(context, 1, &probe));
    for (int64_t member = 0; member < solver->members; member++)
        found[member] = (mps_log_determinant){{1, 0}, 0}; /* of a matrix with no rows */

    mps_lu *lu = solver->method.state;
    const int64_t no_rows = 0;
    lu->determinants = found;
    const mps_status status =
        mps_solver_solve(solver, &probe, &nothing, &(mps_solve_options){.rows = &no_rows}, NULL);
    lu->determinants = NULL;
    if (status != MPS_SUCCESS && status != MPS_ERROR_UNSOLVED)
        return status;
    for (int64_t member = 0; member < solver->members; member++) {
        signs[member] = found[member].sign;
        logs[member] = found[member].log_modulus;
    }
    return MPS_SUCCESS;
}

mps_status mps_solver_log_determinant(mps_solver *solver, mps_complex128 *signs, double *logs) {
    if (!solver)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(solver->context, signs);
    MPS_REQUIRE(solver->context, logs);
    if (solver->options.method != MPS_METHOD_LU)
        return MPS_FAIL(solver->context, MPS_ERROR_ARGUMENT,
                        "determinants need the method \"lu\", not \"%s\"",
                        mps_method_name(solver->options.method));
    return MPS_IN_WORKSPACE(solver->context, find_determinants(solver, signs, logs));
}
