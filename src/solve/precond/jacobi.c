/* Jacobi and block Jacobi: the inverse of the diagonal, or of square blocks along it. */
#include "solve/precond/jacobi.h"

static mps_status create_inverse(mps_solver *solver, int64_t block_size, void **state) {
    MPS_TRY(mps_memory_allocate_zeroed(solver->context, "preconditioner", MPS_SPACE_HOST, 1,
                                       sizeof(mps_vector), state));
    return mps_vector_create(solver->context, "inverse diagonal", solver->dtype, solver->rows,
                             block_size, solver->members, *state);
}

mps_status mps_jacobi_analyse(mps_solver *solver, void **state) {
    return create_inverse(solver, 1, state);
}

void mps_jacobi_destroy(mps_context *context, void *state) {
    mps_vector_destroy(state);
    mps_memory_free(context, state);
}

mps_precond_job mps_jacobi_job(const mps_solver *solver, const mps_vector *inverse) {
    return (mps_precond_job){.values = solver->matrix->values,
                             .csr = solver->matrix->graph->device,
                             .faults = solver->faults,
                             .inverse = mps_operand_of(inverse),
                             .block_size = (int32_t)inverse->view.extent[MPS_COLUMNS],
                             .mends = solver->options.precond == MPS_PRECOND_AUTO};
}

mps_precond_job mps_jacobi_application(const mps_solver *solver, const mps_vector *inverse,
                                       const mps_application *application, mps_lanes *shape) {
    const int64_t *extent = application->r.view.extent;
    const mps_vector part = {
        mps_view_part(&inverse->view, MPS_MEMBERS, application->first, extent[MPS_MEMBERS])};
    mps_precond_job job = mps_jacobi_job(solver, &part);
    job.op = application->op;
    job.r = mps_lane_operand(solver, &application->r);
    job.z = mps_lane_operand(solver, &application->z);
    *shape = (mps_lanes){.rows = solver->rows, .members = extent[mps_lane_axis(solver)]};
    return job;
}

mps_status mps_jacobi_refresh(mps_solver *solver, void *state) {
    const mps_precond_job job = mps_jacobi_job(solver, state);
    return mps_precond_kernels_for(solver->context, solver->dtype)
        ->invert_diagonal(solver->context, mps_crs_lanes(solver->matrix, solver->rows), &job);
}

static const mps_vector *diagonal(const void *state) {
    return state;
}

const mps_plugin mps_jacobi = {.name = "jacobi",
                               .needs_matrix = true,
                               .analyse = mps_jacobi_analyse,
                               .refresh = mps_jacobi_refresh,
                               .destroy = mps_jacobi_destroy,
                               .diagonal = diagonal};

static mps_status analyse_blocks(mps_solver *solver, void **state) {
    return create_inverse(solver, mps_min(solver->options.block_size, mps_max(solver->rows, 1)),
                          state);
}

static mps_status refresh_blocks(mps_solver *solver, void *state) {
    mps_precond_job job = mps_jacobi_job(solver, state);
    mps_vector scratch;
    MPS_TRY(mps_vector_take(solver->context, solver->dtype, solver->rows, job.block_size,
                            solver->members, &scratch));
    job.scratch = mps_operand_of(&scratch);
    const int64_t blocks = mps_ceil_div(solver->rows, job.block_size);
    return mps_precond_kernels_for(solver->context, solver->dtype)
        ->invert_blocks(solver->context, mps_crs_lanes(solver->matrix, blocks), &job);
}

static mps_status apply_blocks(mps_solver *solver, void *state,
                               const mps_application *application) {
    mps_lanes shape;
    const mps_precond_job job = mps_jacobi_application(solver, state, application, &shape);
    return mps_precond_kernels_for(solver->context, solver->dtype)
        ->apply_blocks(solver->context, shape, &job);
}

const mps_plugin mps_block_jacobi = {.name = "block_jacobi",
                                     .needs_matrix = true,
                                     .analyse = analyse_blocks,
                                     .refresh = refresh_blocks,
                                     .destroy = mps_jacobi_destroy,
                                     .apply = apply_blocks};
