/* Ranges of a vector, chosen members, and statistics over members. */
#include "mpvector/sweep.h"
#include <mpsparse/ensemble.h>

/* The host takes a moment along each row of this many members. Fewer leave its lanes idle, and more
 * need the sweep's restarted sums to stay accurate. */
enum {
    LEAST_IN_ROW = 6,
    MOST_IN_ROW = 1024
};

static mps_status borrow_range(mps_context *context, const mps_vector *x, int axis, int64_t first,
                               int64_t count, mps_vector *range) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, x);
    MPS_REQUIRE(context, range);
    mps_vector whole;
    MPS_TRY(mps_vector_borrow(context, &x->view, &whole));
    const int64_t extent = whole.view.extent[axis];
    const char *unit = axis == MPS_MEMBERS ? "member" : "column";
    if (first < 0 || count < (axis == MPS_MEMBERS) || first > extent - count)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%" PRId64 " %ss from %s %" PRId64 " on were asked for, but x has %" PRId64,
                        count, unit, unit, first, extent);
    if (range == x && x->view.owned)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "range would overwrite x, which owns the data");
    range->view = mps_view_part(&whole.view, axis, first, count);
    return MPS_SUCCESS;
}

mps_status mps_vector_range(mps_context *context, const mps_vector *x, int64_t first, int64_t count,
                            mps_vector *range) {
    return borrow_range(context, x, MPS_MEMBERS, first, count, range);
}

mps_status mps_vector_column_range(mps_context *context, const mps_vector *x, int64_t first,
                                   int64_t count, mps_vector *range) {
    return borrow_range(context, x, MPS_COLUMNS, first, count, range);
}

mps_status mps_send_chosen(mps_context *context, const int64_t *chosen, int64_t count,
                           int64_t members, const int32_t **list) {
    if (!chosen)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "chosen is NULL");
    int32_t *narrowed = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, count, &narrowed));
    for (int64_t k = 0; k < count; k++) {
        if (chosen[k] < 0 || chosen[k] >= members)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "chosen[%" PRId64 "] is %" PRId64 ", but there are %" PRId64 " members",
                            k, chosen[k], members);
        narrowed[k] = (int32_t)chosen[k];
    }
    *list = narrowed;
    return MPS_SEND(context, count, list);
}

static mps_status gather(mps_context *context, const mps_vector *x, const int64_t *chosen,
                         const mps_vector *y) {
    MPS_TRY(mps_sweep_check_lead(context, "y", y, true));
    MPS_TRY(mps_vector_check(context, "x", x, y->view.dtype));
    const int64_t *extent = y->view.extent;
    const int64_t count = extent[MPS_MEMBERS];
    for (int axis = MPS_ROWS; axis <= MPS_COLUMNS; axis++)
        MPS_TRY(mps_vector_check_extent(context, "x", x, axis, extent[axis], "y has"));
    mps_blas_job job = {.z = mps_operand_of(y)};
    MPS_TRY(mps_send_chosen(context, chosen, count, x->view.extent[MPS_MEMBERS], &job.chosen));
    if (mps_view_count(&y->view) == 0)
        return MPS_SUCCESS;
    MPS_TRY(mps_sweep_detach(context, x, &y->view, &job.x));
    const mps_step shape = {
        .rows = extent[MPS_ROWS], .members = count, .columns = extent[MPS_COLUMNS]};
    return mps_update_kernels_for(context, y->view.dtype)->gather(context, shape, &job);
}

mps_status mps_vector_gather(mps_context *context, const mps_vector *x, const int64_t *chosen,
                             const mps_vector *y) {
    return MPS_IN_WORKSPACE(context, gather(context, x, chosen, y));
}

mps_status mps_check_ddof(mps_context *context, int ddof, int64_t members) {
    if (ddof >= 0 && ddof < members)
        return MPS_SUCCESS;
    return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                    "ddof is %d; %" PRId64 " members allow 0 to %" PRId64, ddof, members,
                    members - 1);
}

/* The variance takes a second pass about the mean, so a large mean costs it no accuracy. */
static mps_status moment(mps_context *context, const mps_vector *x, bool is_variance, int ddof,
                         const mps_vector *result) {
    MPS_TRY(mps_sweep_check_lead(context, "x", x, false));
    const int64_t *extent = x->view.extent;
    MPS_TRY(mps_check_ddof(context, ddof, extent[MPS_MEMBERS]));
    mps_outcome outcome;
    MPS_TRY(mps_outcome_open(context, result, (int64_t[]){extent[MPS_ROWS], extent[MPS_COLUMNS], 1},
                             is_variance, x, NULL, &outcome));
    if (mps_view_count(&x->view) == 0)
        return MPS_SUCCESS;
    const mps_total_kernels *kernels = mps_total_kernels_for(context, x->view.dtype);
    mps_blas_job job = {.x = mps_operand_of(x),
                        .each = mps_operand_of(&outcome.computed),
                        .divisor = (double)extent[MPS_MEMBERS]};
    if (!mps_on_gpu(context) && job.x.member_stride == 1 && extent[MPS_MEMBERS] >= LEAST_IN_ROW &&
        extent[MPS_MEMBERS] <= MOST_IN_ROW) {
        job.group = (int)extent[MPS_MEMBERS];
        job.divisor = is_variance ? job.group - ddof : 0;
        const mps_step shape = {.rows = extent[MPS_ROWS], .columns = extent[MPS_COLUMNS]};
        MPS_TRY(kernels->row_moments(context, shape, &job));
        return mps_outcome_close(context, &outcome);
    }
    MPS_TRY(mps_sweep(context, kernels->sum, extent, job));
    if (is_variance) {
        job.alpha.each = job.each;
        job.divisor -= ddof;
        MPS_TRY(mps_sweep(context, kernels->spread, extent, job));
    }
    return mps_outcome_close(context, &outcome);
}

mps_status mps_vector_mean(mps_context *context, const mps_vector *x, const mps_vector *result) {
    return MPS_IN_WORKSPACE(context, moment(context, x, false, 0, result));
}

mps_status mps_vector_variance(mps_context *context, const mps_vector *x, int ddof,
                               const mps_vector *result) {
    return MPS_IN_WORKSPACE(context, moment(context, x, true, ddof, result));
}
