/* Checks the operands of BLAS calls, and fits their axes to a step's. */
#include "mpvector/sweep.h"
#include "exec/copy.h"
#include <stdlib.h>

enum {
    AXES = 3,
    NO_AXIS = AXES, /* stands for an axis with one element */
    /* A contiguous run this long is worth a sweep of its own, with the lanes along it. Shorter runs
     * are taken side by side, so few at a time on the host that their cache lines last. */
    LONG_RUN = 512,
    RUNS_ABREAST = 16
};

/* The job's operands: first those that are read or written in every row, with the lead in front. */
enum {
    ROW_OPERANDS = 3,
    OPERANDS = 6
};

typedef struct axis {
    int64_t extent;
    int64_t stride[OPERANDS];
} axis;

static bool continues(const axis *inner, int64_t extent, const axis *outer, int operands) {
    for (int k = 0; k < operands; k++)
        if (outer->stride[k] != inner->stride[k] * extent)
            return false;
    return true;
}

/* Merges axes that every operand runs straight across. */
static void merge_axes(axis *axes) {
    for (int pass = 1; pass < AXES; pass++)
        for (axis *inner = axes; inner < axes + AXES; inner++)
            for (axis *outer = axes; outer < axes + AXES; outer++)
                if (inner != outer && inner->extent > 1 && outer->extent > 1 &&
                    continues(inner, inner->extent, outer, OPERANDS)) {
                    inner->extent *= outer->extent;
                    *outer = axes[NO_AXIS];
                }
}

/* Whether coefficients and results stand still along the axis, as they do along a step's rows. */
static bool can_be_rows(const axis *along) {
    for (int k = ROW_OPERANDS; k < OPERANDS; k++)
        if (along->stride[k] != 0)
            return false;
    return along->extent != 1;
}

/* The axis with the lead's least stride, other than these two. */
static int fastest_axis(const axis *axes, int taken, int also_taken) {
    int best = NO_AXIS;
    for (int k = 0; k < AXES; k++)
        if (k != taken && k != also_taken && axes[k].extent != 1 &&
            (best == NO_AXIS || llabs(axes[k].stride[0]) <= llabs(axes[best].stride[0])))
            best = k;
    return best;
}

/* The longest axis that can be the rows. The fastest is kept for the lanes if there is a choice. */
static int row_axis(const axis *axes, int fastest) {
    int best = NO_AXIS;
    for (int k = 0; k < AXES; k++)
        if (k != fastest && can_be_rows(&axes[k]) &&
            (best == NO_AXIS || axes[k].extent > axes[best].extent))
            best = k;
    return best == NO_AXIS && can_be_rows(&axes[fastest]) ? fastest : best;
}

mps_status mps_sweep(mps_context *context, mps_blas_kernel *kernel, const int64_t *extent,
                     mps_blas_job job) {
    mps_operand *const operands[OPERANDS] = {job.z.data ? &job.z : &job.x,
                                             job.z.data ? &job.x : &job.z,
                                             &job.y,
                                             &job.alpha.each,
                                             &job.beta.each,
                                             &job.each};
    axis axes[AXES + 1] = {{.extent = extent[MPS_ROWS]},
                           {.extent = extent[MPS_COLUMNS]},
                           {.extent = extent[MPS_MEMBERS]},
                           {.extent = 1}};
    if (extent[MPS_COLUMNS] == 0)
        return MPS_SUCCESS;
    for (int k = 0; k < OPERANDS; k++) {
        axes[MPS_ROWS].stride[k] = operands[k]->row_stride;
        axes[MPS_COLUMNS].stride[k] = operands[k]->column_stride;
        axes[MPS_MEMBERS].stride[k] = operands[k]->member_stride;
    }
    merge_axes(axes);

    const int fastest = fastest_axis(axes, NO_AXIS, NO_AXIS);
    const int down = axes[MPS_ROWS].extent == 0 ? MPS_ROWS : row_axis(axes, fastest);
    const int across = fastest_axis(axes, down, NO_AXIS);
    const axis rows = axes[down];
    axis members = axes[across];
    axis columns = axes[fastest_axis(axes, down, across)];
    if (down == fastest && rows.extent >= LONG_RUN && columns.extent == 1) {
        columns = members;
        members.extent = 1;
    }
    for (int k = 0; k < OPERANDS; k++) {
        if (members.extent == 1) /* so that a pack can run on down the rows */
            members.stride[k] = rows.stride[k];
        *operands[k] =
            (mps_operand){operands[k]->data, rows.stride[k], columns.stride[k], members.stride[k]};
    }
    const mps_step shape = {.rows = rows.extent,
                            .members = members.extent,
                            .columns = columns.extent,
                            .panel = down == fastest ? RUNS_ABREAST : 0,
                            .is_flat = continues(&members, members.extent, &rows, ROW_OPERANDS)};
    return kernel(context, shape, &job);
}

mps_status mps_sweep_basis(mps_context *context, mps_blas_kernel *kernel, mps_dtype dtype,
                           const int64_t *extent, mps_blas_job job) {
    const int64_t size = (int64_t)mps_dtype_size(dtype);
    job.x_step = job.x.column_stride;
    job.each_step = job.each.column_stride;
    job.x.column_stride = job.each.column_stride = 0;
    for (int64_t left = extent[MPS_COLUMNS]; left > 0; left -= job.group) {
        job.group = (int)mps_ceil_div(left, mps_ceil_div(left, MPS_BASIS_GROUP));
        MPS_TRY(
            mps_sweep(context, kernel, (int64_t[]){extent[MPS_ROWS], 1, extent[MPS_MEMBERS]}, job));
        if (job.x.data)
            job.x.data = (char *)job.x.data + job.group * job.x_step * size;
        job.each.data = (char *)job.each.data + job.group * job.each_step * size;
        job.beta = (mps_factor){.re = 1};
    }
    return MPS_SUCCESS;
}

mps_status mps_sweep_check_lead(mps_context *context, const char *name, const mps_vector *vector,
                                bool is_written) {
    MPS_TRY(mps_vector_check(context, name, vector, vector ? vector->view.dtype : MPS_FLOAT64));
    return is_written ? mps_view_check_writable(context, name, &vector->view) : MPS_SUCCESS;
}

mps_status mps_sweep_check_input(mps_context *context, const char *name, const mps_vector *vector,
                                 mps_dtype dtype, const int64_t *extent, const char *source) {
    MPS_TRY(mps_vector_check(context, name, vector, dtype));
    for (int k = MPS_ROWS; k <= MPS_MEMBERS; k++)
        MPS_TRY(mps_vector_check_extent(context, name, vector, k, extent[k], source));
    return MPS_SUCCESS;
}

mps_status mps_sweep_detach(mps_context *context, const mps_vector *vector, const mps_view *written,
                            mps_operand *operand) {
    mps_vector source = *vector;
    if (mps_view_overlap(&vector->view, written)) {
        mps_view_pack_like(&source.view, &vector->view);
        MPS_TRY(mps_view_take(context, &source.view));
        MPS_TRY(mps_view_copy_trusted(context, &source.view, &vector->view));
    }
    *operand = mps_operand_of(&source);
    return MPS_SUCCESS;
}

mps_vector mps_vector_parts(const mps_vector *vector, int part) {
    mps_view view = vector->view;
    view.dtype = mps_scalar_type(false, mps_is_double(view.dtype));
    view.owned = false;
    if (view.data)
        view.data = (char *)view.data + (size_t)part * mps_dtype_size(view.dtype);
    for (int k = 0; k < view.rank; k++)
        view.stride[k] *= 2;
    return (mps_vector){view};
}

mps_status mps_outcome_open(mps_context *context, const mps_vector *result, const int64_t *extent,
                            bool is_real, const mps_vector *x, const mps_vector *y,
                            mps_outcome *outcome) {
    if (!result)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "result is NULL");
    const mps_view *view = &result->view;
    const mps_dtype dtype = x->view.dtype;
    MPS_TRY(mps_view_check_writable(context, "result", view));
    if (view->dtype != dtype &&
        !(is_real && view->dtype == mps_scalar_type(false, mps_is_double(dtype))))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "result is %s; expected %s",
                        mps_dtype_name(view->dtype), mps_dtype_name(dtype));
    if (view->rank != 3 || view->extent[0] != extent[0] || view->extent[1] != extent[1] ||
        view->extent[2] != extent[2])
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "result is %" PRId64 " x %" PRId64 " x %" PRId64
                        "; expected a vector of %" PRId64 " x %" PRId64 " x %" PRId64,
                        view->extent[0], view->extent[1], view->extent[2], extent[0], extent[1],
                        extent[2]);
    *outcome = (mps_outcome){result, *result};
    if (view->dtype == dtype && view->space == context->space &&
        !mps_view_overlap(view, &x->view) && !(y && mps_view_overlap(view, &y->view)))
        return MPS_SUCCESS;
    return mps_vector_take(context, dtype, extent[0], extent[1], extent[2], &outcome->computed);
}

mps_status mps_outcome_close(mps_context *context, const mps_outcome *outcome) {
    const mps_view *to = &outcome->result->view;
    const mps_vector from = to->dtype == outcome->computed.view.dtype
                                ? outcome->computed
                                : mps_vector_parts(&outcome->computed, 0);
    return mps_view_copy_trusted(context, to, &from.view);
}
