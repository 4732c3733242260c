/* Dots and norms. */
#include "mpvector/sweep.h"
#include <mpsparse/blas.h>

static const mps_total_kernels *kernels_for(const mps_context *context, const mps_vector *x) {
    return mps_total_kernels_for(context, x->view.dtype);
}

/* Checks both vectors of a dot, and finds its extents. A basis meets one column of y. */
static mps_status check_pair(mps_context *context, const mps_vector *x, bool is_basis,
                             const mps_vector *y, int64_t *extent) {
    MPS_TRY(mps_sweep_check_lead(context, is_basis ? "basis" : "x", x, false));
    MPS_TRY(mps_vector_check(context, "y", y, x->view.dtype));
    const char *source = is_basis ? "basis has" : "x has";
    for (int axis = MPS_ROWS; axis <= MPS_MEMBERS; axis++) {
        const bool broadcasts = axis == MPS_MEMBERS && x->view.extent[axis] == 1;
        extent[axis] = (broadcasts ? y : x)->view.extent[axis];
        MPS_TRY(is_basis && axis == MPS_COLUMNS
                    ? mps_vector_check_extent(context, "y", y, axis, 1, "this call takes")
                    : mps_vector_check_extent(context, "y", y, axis, extent[axis], source));
    }
    return MPS_SUCCESS;
}

static mps_status dot(mps_context *context, const mps_vector *x, bool is_basis, const mps_vector *y,
                      const mps_vector *result) {
    int64_t extent[3];
    mps_outcome outcome;
    MPS_TRY(check_pair(context, x, is_basis, y, extent));
    MPS_TRY(mps_outcome_open(context, result,
                             (int64_t[]){1, extent[MPS_COLUMNS], extent[MPS_MEMBERS]}, false, x, y,
                             &outcome));
    const mps_total_kernels *kernels = kernels_for(context, x);
    const mps_blas_job job = {
        .x = mps_operand_of(x), .y = mps_operand_of(y), .each = mps_operand_of(&outcome.computed)};
    MPS_TRY(is_basis && extent[MPS_COLUMNS] > 1
                ? mps_sweep_basis(context, kernels->dot_columns, x->view.dtype, extent, job)
                : mps_sweep(context, kernels->dot, extent, job));
    return mps_outcome_close(context, &outcome);
}

mps_status mps_vector_dot(mps_context *context, const mps_vector *x, const mps_vector *y,
                          const mps_vector *result) {
    return MPS_IN_WORKSPACE(context, dot(context, x, false, y, result));
}

mps_status mps_vector_dot_columns(mps_context *context, const mps_vector *basis,
                                  const mps_vector *y, const mps_vector *result) {
    return MPS_IN_WORKSPACE(context, dot(context, basis, true, y, result));
}

static mps_status dot_total(mps_context *context, const mps_vector *x, const mps_vector *y,
                            const mps_vector *result) {
    int64_t extent[3];
    mps_outcome outcome;
    mps_vector dots;
    MPS_TRY(check_pair(context, x, false, y, extent));
    MPS_TRY(mps_outcome_open(context, result, (int64_t[]){1, extent[MPS_COLUMNS], 1}, false, x, y,
                             &outcome));
    MPS_TRY(mps_vector_take(context, x->view.dtype, 1, extent[MPS_COLUMNS], extent[MPS_MEMBERS],
                            &dots));
    MPS_TRY(dot(context, x, false, y, &dots));
    const mps_blas_job job = {
        .x = mps_operand_of(&dots), .each = mps_operand_of(&outcome.computed), .divisor = 1};
    MPS_TRY(mps_sweep(context, kernels_for(context, x)->sum, dots.view.extent, job));
    return mps_outcome_close(context, &outcome);
}

mps_status mps_vector_dot_total(mps_context *context, const mps_vector *x, const mps_vector *y,
                                const mps_vector *result) {
    return MPS_IN_WORKSPACE(context, dot_total(context, x, y, result));
}

static mps_status find_norm(mps_context *context, mps_norm norm, const mps_vector *x,
                            const mps_vector *result) {
    if ((unsigned)norm > MPS_NORM_MAX)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a norm", (int)norm);
    MPS_TRY(mps_sweep_check_lead(context, "x", x, false));
    const int64_t *extent = x->view.extent;
    mps_outcome outcome;
    MPS_TRY(mps_outcome_open(context, result,
                             (int64_t[]){1, extent[MPS_COLUMNS], extent[MPS_MEMBERS]}, true, x,
                             NULL, &outcome));
    const mps_blas_job job = {.x = mps_operand_of(x), .each = mps_operand_of(&outcome.computed)};
    MPS_TRY(mps_sweep(context, kernels_for(context, x)->norms[norm], extent, job));
    return mps_outcome_close(context, &outcome);
}

mps_status mps_vector_norm(mps_context *context, mps_norm norm, const mps_vector *x,
                           const mps_vector *result) {
    return MPS_IN_WORKSPACE(context, find_norm(context, norm, x, result));
}
