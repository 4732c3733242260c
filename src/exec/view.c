/* Making views, checking them, and their geometry. */
#include "exec/view.h"
#include "exec/backend.h"
#include <stdlib.h>

/* A view may span this many bytes, which leaves sums of its offsets room in 64 bits. */
static const int64_t MAX_SPAN = INT64_MAX / 8;

static mps_status check_shape(mps_context *context, const char *name, const mps_view *view) {
    if (view->rank < 0 || view->rank > MPS_MAX_RANK)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s has rank %d; expected 0 to %d", name,
                        view->rank, MPS_MAX_RANK);
    int64_t bytes = (int64_t)mps_dtype_size(view->dtype);
    if (bytes == 0)
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s has the unknown element type %d", name,
                        (int)view->dtype);
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t extent = view->extent[axis];
        if (extent < 0)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "%s has the negative extent %" PRId64 " on axis %d", name, extent,
                            axis);
        if (__builtin_mul_overflow(bytes, mps_max(extent, 1), &bytes) || bytes > MAX_SPAN)
            return MPS_FAIL(context, MPS_ERROR_LIMIT,
                            "the size of %s overflows at the extent %" PRId64 " on axis %d", name,
                            extent, axis);
    }
    return MPS_SUCCESS;
}

static mps_status check_space(mps_context *context, const char *name, const mps_view *view) {
    if (view->space == MPS_SPACE_HOST || view->space == MPS_SPACE_PINNED)
        return MPS_SUCCESS;
    if (view->space != MPS_SPACE_DEVICE || !view->context)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s was never created or borrowed", name);
    const int gpu = view->context->gpu.ordinal;
    if (!mps_on_gpu(context))
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s is on GPU %d, but the call is on the host",
                        name, gpu);
    if (gpu != context->gpu.ordinal)
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s is on GPU %d, but the call is on GPU %d",
                        name, gpu, context->gpu.ordinal);
    return MPS_SUCCESS;
}

mps_status mps_view_check(mps_context *context, const char *name, const mps_view *view) {
    if (!view)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is NULL", name);
    MPS_TRY(check_space(context, name, view));
    MPS_TRY(check_shape(context, name, view));
    if (mps_view_count(view) == 0)
        return MPS_SUCCESS;
    if (!view->data)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s has elements but NULL data", name);
    const int64_t size = (int64_t)mps_dtype_size(view->dtype);
    const int64_t alignment = mps_is_complex(view->dtype) ? size / 2 : size;
    if (((uintptr_t)view->data & (uintptr_t)(alignment - 1)) != 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is not aligned to %" PRId64 " bytes", name,
                        alignment);
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t span = 0;
        if (__builtin_mul_overflow(view->stride[axis], (view->extent[axis] - 1) * size, &span) ||
            span > MAX_SPAN || span < -MAX_SPAN)
            return MPS_FAIL(context, MPS_ERROR_LIMIT,
                            "the stride %" PRId64 " on axis %d of %s overflows", view->stride[axis],
                            axis, name);
    }
    return MPS_SUCCESS;
}

/* The |stride| that orders an axis: one with a single element goes outside all others. */
static int64_t step_of(const mps_view *view, int axis) {
    return axis < view->rank && view->extent[axis] > 1 ? llabs(view->stride[axis]) : INT64_MAX;
}

void mps_view_sort_axes(const mps_view *view, int order[MPS_MAX_RANK]) {
    for (int axis = 0; axis < MPS_MAX_RANK; axis++) {
        int place = axis;
        for (; place > 0 && step_of(view, order[place - 1]) < step_of(view, axis); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
}

mps_status mps_view_check_writable(mps_context *context, const char *name, const mps_view *view) {
    MPS_TRY(mps_view_check(context, name, view));
    if (mps_view_count(view) == 0)
        return MPS_SUCCESS;
    int order[MPS_MAX_RANK];
    mps_view_sort_axes(view, order);
    int64_t reach = 0; /* of the axes inside this one */
    for (int k = MPS_MAX_RANK - 1; k >= 0 && step_of(view, order[k]) != INT64_MAX; k--) {
        const int axis = order[k];
        if (step_of(view, axis) <= reach)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "%s is written to, but its stride %" PRId64
                            " on axis %d lets elements overlap",
                            name, view->stride[axis], axis);
        reach += step_of(view, axis) * (view->extent[axis] - 1);
    }
    return MPS_SUCCESS;
}

static void pack_in_order(mps_view *view, const int order[MPS_MAX_RANK]) {
    int64_t stride = 1;
    for (int k = MPS_MAX_RANK - 1; k >= 0; k--) {
        view->stride[order[k]] = stride;
        if (order[k] < view->rank)
            stride *= mps_max(view->extent[order[k]], 1);
    }
}

void mps_view_pack_like(mps_view *view, const mps_view *like) {
    int order[MPS_MAX_RANK];
    mps_view_sort_axes(like, order);
    pack_in_order(view, order);
}

static const int layout_orders[][MPS_MAX_RANK] = {
    [MPS_LAYOUT_RIGHT] = {0, 1, 2, 3},
    [MPS_LAYOUT_LEFT] = {3, 2, 1, 0},
};

static mps_view unstrided(mps_context *context, mps_space space, mps_dtype dtype, int rank,
                          const int64_t *extent) {
    mps_view view = {.rank = rank, .dtype = dtype, .space = space, .context = context};
    for (int axis = 0; axis < MPS_MAX_RANK; axis++)
        view.extent[axis] = axis < rank ? extent[axis] : 1;
    return view;
}

mps_view mps_view_packed(mps_context *context, void *data, mps_space space, mps_dtype dtype,
                         int rank, const int64_t *extent) {
    mps_view view = unstrided(context, space, dtype, rank, extent);
    view.data = data;
    pack_in_order(&view, layout_orders[MPS_LAYOUT_RIGHT]);
    return view;
}

mps_status mps_view_take(mps_context *context, mps_view *view) {
    view->context = context;
    view->owned = false;
    return mps_workspace_take(context, view->space, mps_view_count(view),
                              mps_dtype_size(view->dtype), &view->data);
}

mps_view mps_view_of_array(mps_dtype dtype, const void *data, int64_t rows, int64_t columns) {
    mps_view view = unstrided(NULL, MPS_SPACE_HOST, dtype, 2, (int64_t[]){rows, columns});
    view.data = (void *)data;
    view.stride[0] = columns;
    view.stride[1] = 1;
    return view;
}

/* Everything but the data. */
static mps_status describe(mps_context *context, const mps_view_spec *spec, mps_view *view) {
    *view = unstrided(context, spec->space, spec->dtype, spec->rank, spec->extent);
    snprintf(view->label, sizeof view->label, "%s", spec->label ? spec->label : "view");
    MPS_TRY(mps_space_resolve(context, &view->space));
    MPS_TRY(check_shape(context, view->label, view));
    if ((unsigned)spec->layout > MPS_LAYOUT_STRIDED)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s has the unknown layout %d", view->label,
                        (int)spec->layout);
    if (spec->layout != MPS_LAYOUT_STRIDED)
        pack_in_order(view, layout_orders[spec->layout]);
    else
        for (int axis = 0; axis < view->rank; axis++)
            view->stride[axis] = spec->stride[axis];
    return MPS_SUCCESS;
}

/* Zeroes the caller's view, so that a failure leaves it safe to destroy, and describes `made`. */
static mps_status begin_view(mps_context *context, const mps_view_spec *spec, mps_view *view,
                             mps_view *made) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    if (view)
        *view = (mps_view){0};
    if (!view || !spec)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "the %s is NULL",
                        view ? "view's spec" : "view");
    return describe(context, spec, made);
}

/* Gives `made` its own elements, and hands it over as `view`. */
static mps_status allocate(mps_view made, const char *label, bool zeroed, mps_view *view) {
    MPS_TRY((zeroed ? mps_memory_allocate_zeroed
                    : mps_memory_allocate)(made.context, label, made.space, mps_view_count(&made),
                                           mps_dtype_size(made.dtype), &made.data));
    made.owned = true;
    *view = made;
    return MPS_SUCCESS;
}

mps_status mps_view_create(mps_context *context, const mps_view_spec *spec, mps_view *view) {
    mps_view made;
    MPS_TRY(begin_view(context, spec, view, &made));
    if (spec->layout == MPS_LAYOUT_STRIDED)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "%s: MPS_LAYOUT_STRIDED is for borrowed memory only", made.label);
    return allocate(made, spec->label ? spec->label : made.label, !spec->uninitialised, view);
}

mps_status mps_view_borrow(mps_context *context, const mps_view_spec *spec, void *data,
                           mps_view *view) {
    mps_view made;
    MPS_TRY(begin_view(context, spec, view, &made));
    made.data = data;
    MPS_TRY(mps_view_check(context, made.label, &made));
    *view = made;
    return MPS_SUCCESS;
}

mps_status mps_view_mirror(const mps_view *view, mps_view *mirror) {
    if (!view || !mirror)
        return MPS_ERROR_ARGUMENT;
    if (mirror == view && view->owned)
        return MPS_FAIL(view->context, MPS_ERROR_ARGUMENT,
                        "a mirror in place of \"%.31s\" would lose its memory", view->label);
    mps_view made = *view;
    made.owned = false;
    if (view->space != MPS_SPACE_DEVICE) {
        *mirror = made;
        return MPS_SUCCESS;
    }
    made.space = MPS_SPACE_HOST;
    mps_view_pack_like(&made, view);
    *mirror = (mps_view){0};
    return allocate(made, made.label, false, mirror);
}

void mps_view_destroy(mps_view *view) {
    if (!view)
        return;
    if (view->owned)
        mps_memory_free(view->context, view->data);
    *view = (mps_view){0};
}
