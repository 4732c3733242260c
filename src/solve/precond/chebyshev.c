/* A few steps of the Chebyshev iteration on the Jacobi-scaled matrix, from zero.
 *
 * Each member's inverse diagonal is divided by Gershgorin's bound, which puts a definite member's
 * spectrum in (0, 1]. The bound is never too low, so the polynomial is positive there, as CG needs,
 * and all members can share its coefficients. */
#include "solve/precond/jacobi.h"
#include <mpsparse/blas.h>

static mps_status refresh(mps_solver *solver, void *state) {
    mps_context *context = solver->context;
    mps_vector scales;
    MPS_TRY(mps_jacobi_refresh(solver, state));
    MPS_TRY(mps_vector_take(context, solver->dtype, 1, 1, solver->members, &scales));
    mps_precond_job job = mps_jacobi_job(solver, state);
    job.z = mps_operand_of(&scales);
    if (solver->all_reduce) {
        mps_vector sums;
        MPS_TRY(mps_vector_take(context, solver->dtype, solver->rows, 1, solver->members, &sums));
        MPS_TRY(mps_solver_measure_rows(solver, MPS_OP_NONE, MPS_JOIN_SUM, 0, NULL, &sums));
        job.product = mps_operand_of(&sums);
    }
    const mps_step shape = {.rows = solver->rows,
                            .members = solver->members,
                            .panel = mps_solver_tile(solver),
                            .all_reduce = solver->all_reduce};
    MPS_TRY(mps_precond_kernels_for(context, solver->dtype)->bound_spectrum(context, shape, &job));
    return mps_vector_scale(context, mps_per_member(&scales), state);
}

/* The polynomial is in the matrix, which for an operator is its approximation. A distributed solver
 * has only a block of that, and takes the whole operator. */
static mps_status multiply(mps_solver *solver, const mps_application *application,
                           const mps_vector *product) {
    const mps_vector *z = &application->z;
    if (solver->all_reduce)
        return mps_solver_multiply(solver, application->op, application->first, z, product);
    const mps_crs matrix =
        mps_crs_part(solver->matrix, application->first, z->view.extent[MPS_MEMBERS]);
    return mps_crs_apply(&matrix, application->op, mps_real(1), z, mps_real(0), product, NULL);
}

static mps_status apply(mps_solver *solver, void *state, const mps_application *application) {
    mps_context *context = solver->context;
    const mps_precond_kernels *kernels = mps_precond_kernels_for(context, solver->dtype);
    const int64_t *extent = application->r.view.extent;
    mps_vector product, change;
    MPS_TRY(mps_vector_take(context, solver->dtype, extent[0], extent[1], extent[2], &product));
    MPS_TRY(mps_vector_take(context, solver->dtype, extent[0], extent[1], extent[2], &change));
    mps_lanes shape;
    mps_precond_job job = mps_jacobi_application(solver, state, application, &shape);
    job.change = mps_lane_operand(solver, &change);

    /* A polynomial of this degree can damp little below 1 / degree^2. */
    const int degree = solver->options.degree;
    const double lowest = 0.5 / ((double)degree * degree);
    const double centre = (1 + lowest) / 2, radius = (1 - lowest) / 2;
    double rho = radius / centre;
    job.gain = 1 / centre;
    MPS_TRY(kernels->smooth(context, shape, &job));
    job.product = mps_lane_operand(solver, &product);
    for (int k = 1; k < degree; k++) {
        const double next = 1 / (2 * centre / radius - rho);
        job.keep = next * rho;
        job.gain = 2 * next / radius;
        rho = next;
        MPS_TRY(multiply(solver, application, &product));
        MPS_TRY(kernels->smooth(context, shape, &job));
    }
    return MPS_SUCCESS;
}

const mps_plugin mps_chebyshev = {.name = "chebyshev",
                                  .needs_matrix = true,
                                  .analyse = mps_jacobi_analyse,
                                  .refresh = refresh,
                                  .destroy = mps_jacobi_destroy,
                                  .apply = apply,
                                  .reads_current_values = true};
