/* Deep copy: reduces two views to the simplest strided copy, staging between spaces as needed. */
#include "exec/backend.h"
#include "exec/view.h"
#include <stdlib.h>
#include <string.h>

enum {
    /* Pieces of this size cross the bus at its full speed, and bound the workspace. */
    STAGE_BYTES = 32 << 20,
    /* A plane of fewer elements leaves its blocks part empty. */
    SMALL_PLANE = 8192
};

static void swap_axes(mps_copy *copy, int a, int b) {
    int64_t *const arrays[] = {copy->extent, copy->to_step, copy->from_step};
    for (int k = 0; k < 3; k++) {
        const int64_t value = arrays[k][a];
        arrays[k][a] = arrays[k][b];
        arrays[k][b] = value;
    }
}

/* Brings the axis along which the source runs fastest into the plane or, if it is there already and
 * the plane is small, a longer axis. */
static void choose_plane(mps_copy *copy) {
    int fastest = MPS_COPY_INNER;
    for (int axis = MPS_COPY_OUTER; axis >= 0; axis--)
        if (copy->from_step[axis] != 0 &&
            llabs(copy->from_step[axis]) < llabs(copy->from_step[fastest]))
            fastest = axis;
    copy->transposes = fastest != MPS_COPY_INNER;
    if (copy->transposes)
        swap_axes(copy, fastest, MPS_COPY_OUTER);
    else if (copy->extent[MPS_COPY_OUTER] * copy->extent[MPS_COPY_INNER] < SMALL_PLANE &&
             copy->extent[1] > copy->extent[MPS_COPY_OUTER])
        swap_axes(copy, 1, MPS_COPY_OUTER);
}

/* Orders the axes as the destination's, and merges neighbours that both views run straight across.
 */
static mps_copy simplify(const mps_view *to, const mps_view *from) {
    const int64_t to_size = (int64_t)mps_dtype_size(to->dtype);
    const int64_t from_size = (int64_t)mps_dtype_size(from->dtype);
    mps_copy copy = {to->data, from->data, to->dtype, from->dtype, .extent = {1, 1, 1, 1}};
    copy.to_step[MPS_COPY_INNER] = to_size;
    copy.from_step[MPS_COPY_INNER] = from_size;
    int order[MPS_MAX_RANK];
    mps_view_sort_axes(to, order);
    int filled = MPS_MAX_RANK;
    for (int k = MPS_MAX_RANK - 1; k >= 0 && order[k] < to->rank && to->extent[order[k]] > 1; k--) {
        const int64_t to_step = to->stride[order[k]] * to_size;
        const int64_t from_step = from->stride[order[k]] * from_size;
        if (filled == MPS_MAX_RANK || to_step != copy.to_step[filled] * copy.extent[filled] ||
            from_step != copy.from_step[filled] * copy.extent[filled]) {
            filled--;
            copy.to_step[filled] = to_step;
            copy.from_step[filled] = from_step;
        }
        copy.extent[filled] *= to->extent[order[k]];
    }
    choose_plane(&copy);
    return copy;
}

static bool is_byte_copy(const mps_copy *copy) {
    const int64_t size = (int64_t)mps_dtype_size(copy->to_type);
    return copy->to_type == copy->from_type && copy->extent[MPS_COPY_OUTER] == 1 &&
           copy->to_step[MPS_COPY_INNER] == size && copy->from_step[MPS_COPY_INNER] == size;
}

static mps_status copy_across(mps_context *context, const mps_view *to, const mps_view *from);

/* The views have equal extents, have elements, and do not overlap. */
static mps_status copy_disjoint(mps_context *context, const mps_view *to, const mps_view *from) {
    const mps_copy copy = simplify(to, from);
    if (is_byte_copy(&copy))
        return mps_memory_copy(context, to->data, to->space, from->data, from->space,
                               (size_t)mps_view_count(to) * mps_dtype_size(to->dtype));
    if ((to->space == MPS_SPACE_DEVICE) != (from->space == MPS_SPACE_DEVICE))
        return copy_across(context, to, from);
    if (to->space == MPS_SPACE_PINNED || from->space == MPS_SPACE_PINNED)
        MPS_TRY(mps_context_fence(context));
    return mps_backend_of(context, to->space)->copy_strided(context, &copy);
}

/* The view with each broadcast axis cut to its one element. */
static mps_view without_repeats(const mps_view *view) {
    mps_view distinct = *view;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->stride[axis] == 0)
            distinct.extent[axis] = 1;
    return distinct;
}

/* Copies through gapless workspace in `space`, whose type and axis order are `like`'s. */
static mps_status copy_through(mps_context *context, const mps_view *to, const mps_view *from,
                               mps_space space, const mps_view *like) {
    const mps_view source = without_repeats(from);
    mps_view stage = source;
    stage.space = space;
    stage.dtype = like->dtype;
    mps_view_pack_like(&stage, like);
    const mps_mark mark = mps_workspace_mark(context);
    mps_status status = mps_view_take(context, &stage);
    if (status == MPS_SUCCESS)
        status = copy_disjoint(context, &stage, &source);
    if (status == MPS_SUCCESS)
        status = mps_view_copy_trusted(context, to, &stage);
    mps_workspace_rewind(context, mark);
    return status;
}

static bool is_gapless(const mps_view *view) {
    mps_view packed = *view;
    mps_view_pack_like(&packed, view);
    const mps_copy copy = simplify(&packed, view);
    return is_byte_copy(&copy);
}

/* Only gapless bytes cross the bus. The host packs its end if need be, and the device, which is far
 * faster at it, does any reordering and conversion. */
static mps_status copy_across(mps_context *context, const mps_view *to, const mps_view *from) {
    const mps_view host = without_repeats(to->space == MPS_SPACE_DEVICE ? from : to);
    if (mps_view_count(&host) * (int64_t)mps_dtype_size(host.dtype) > STAGE_BYTES) {
        int order[MPS_MAX_RANK];
        mps_view_sort_axes(&host, order);
        int k = 0;
        while (order[k] >= host.rank || host.extent[order[k]] == 1)
            k++;
        const int64_t extent = host.extent[order[k]];
        const int64_t ends[] = {0, (extent + 1) / 2, extent};
        for (int half = 0; half < 2; half++) {
            const int64_t count = ends[half + 1] - ends[half];
            const mps_view to_half = mps_view_part(to, order[k], ends[half], count);
            const mps_view from_half = mps_view_part(from, order[k], ends[half], count);
            MPS_TRY(copy_disjoint(context, &to_half, &from_half));
        }
        return MPS_SUCCESS;
    }
    const mps_view source = without_repeats(from);
    const bool repeats_on_device =
        from->space == MPS_SPACE_DEVICE && mps_view_count(&source) < mps_view_count(from);
    const bool on_host = repeats_on_device || !is_gapless(&host);
    return copy_through(context, to, from, on_host ? MPS_SPACE_HOST : MPS_SPACE_DEVICE, &host);
}

mps_status mps_copy_reserve(mps_context *context, const mps_view *from) {
    if (!mps_on_gpu(context) || from->space == MPS_SPACE_DEVICE)
        return MPS_SUCCESS;
    const mps_view source = without_repeats(from);
    const int64_t bytes =
        mps_min(STAGE_BYTES, mps_view_count(&source) * (int64_t)mps_dtype_size(source.dtype));
    const mps_mark mark = mps_workspace_mark(context);
    void *stage = NULL;
    mps_status status = mps_workspace_take(context, MPS_SPACE_HOST, bytes, 1, &stage);
    if (status == MPS_SUCCESS)
        status = mps_workspace_take(context, MPS_SPACE_DEVICE, bytes, 1, &stage);
    mps_workspace_rewind(context, mark);
    return status;
}

static bool is_same_array(const mps_view *a, const mps_view *b) {
    bool same = a->data == b->data && a->dtype == b->dtype;
    for (int axis = 0; axis < a->rank; axis++)
        same = same && (a->extent[axis] == 1 || a->stride[axis] == b->stride[axis]);
    return same;
}

mps_status mps_view_copy_trusted(mps_context *context, const mps_view *to, const mps_view *from) {
    mps_view source = *from;
    source.rank = to->rank;
    for (int axis = 0; axis < to->rank; axis++) {
        if (axis >= from->rank || from->extent[axis] != to->extent[axis])
            source.stride[axis] = 0;
        source.extent[axis] = to->extent[axis];
    }
    if (mps_view_count(to) == 0)
        return MPS_SUCCESS;
    if (is_same_array(to, &source))
        return to->space == MPS_SPACE_PINNED ? mps_context_fence(context) : MPS_SUCCESS;
    if (mps_view_overlap(to, &source))
        return copy_through(context, to, &source,
                            to->space == MPS_SPACE_DEVICE ? MPS_SPACE_DEVICE : MPS_SPACE_HOST, to);
    return copy_disjoint(context, to, &source);
}

mps_status mps_check_conversion(mps_context *context, const char *name, mps_dtype to,
                                mps_dtype from) {
    if (to != from && (!mps_is_scalar_type(to) || !mps_is_scalar_type(from)))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s, which does not convert to %s", name,
                        mps_dtype_name(from), mps_dtype_name(to));
    if (mps_is_complex(from) && !mps_is_complex(to))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s, and %s would drop the imaginary part",
                        name, mps_dtype_name(from), mps_dtype_name(to));
    return MPS_SUCCESS;
}

mps_status mps_view_copy(mps_context *context, const mps_view *to, const mps_view *from) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_view_check_writable(context, "the destination", to));
    MPS_TRY(mps_view_check(context, "the source", from));
    MPS_TRY(mps_check_conversion(context, "the source", to->dtype, from->dtype));
    for (int axis = 0; axis < from->rank; axis++) {
        const int64_t wanted = axis < to->rank ? to->extent[axis] : 1;
        if (from->extent[axis] != wanted && from->extent[axis] != 1)
            return MPS_FAIL(context, MPS_ERROR_SHAPE,
                            "on axis %d the source has %" PRId64
                            " elements, but the destination has %" PRId64,
                            axis, from->extent[axis], wanted);
    }
    return mps_view_copy_trusted(context, to, from);
}

mps_status mps_view_fill(mps_context *context, const mps_view *view, const void *value) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_view_check_writable(context, "the view", view));
    MPS_REQUIRE(context, value);
    mps_complex128 element; /* aligned for any type, and apart from the view */
    memcpy(&element, value, mps_dtype_size(view->dtype));
    const mps_view source =
        mps_view_packed(context, &element, MPS_SPACE_HOST, view->dtype, 0, NULL);
    return mps_view_copy_trusted(context, view, &source);
}
