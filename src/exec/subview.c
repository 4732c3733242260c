/* Subviews: slices of an axis, and single indices of one. */
#include "exec/view.h"

static mps_status check_axis(mps_context *context, const mps_view *view, int axis,
                             const mps_view *subview) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_view_check(context, "the view", view));
    if (!subview)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "the subview is NULL");
    if (subview == view && view->owned)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "a subview in place of \"%.31s\" would lose its memory", view->label);
    if (axis < 0 || axis >= view->rank)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "\"%.31s\" has rank %d, and so no axis %d",
                        view->label, view->rank, axis);
    return MPS_SUCCESS;
}

mps_status mps_view_slice(mps_context *context, const mps_view *view, int axis, int64_t begin,
                          int64_t end, int64_t step, mps_view *slice) {
    MPS_TRY(check_axis(context, view, axis, slice));
    const int64_t extent = view->extent[axis];
    const bool inside = step > 0 ? 0 <= begin && begin <= end && end <= extent
                                 : -1 <= end && end <= begin && begin < extent;
    if (step == 0 || !inside)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the slice from %" PRId64 " to %" PRId64 " by %" PRId64
                        " does not fit axis %d of \"%.31s\", of extent %" PRId64,
                        begin, end, step, axis, view->label, extent);
    const int64_t count = begin == end ? 0 : (end - begin + (step > 0 ? -1 : 1)) / step + 1;
    *slice = mps_view_part(view, axis, count ? begin : 0, count);
    if (count > 1)
        slice->stride[axis] *= step;
    return MPS_SUCCESS;
}

mps_status mps_view_select(mps_context *context, const mps_view *view, int axis, int64_t index,
                           mps_view *selected) {
    MPS_TRY(check_axis(context, view, axis, selected));
    if (index < 0 || index >= view->extent[axis])
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the index %" PRId64 " is outside axis %d of \"%.31s\", of extent %" PRId64,
                        index, axis, view->label, view->extent[axis]);
    *selected = mps_view_part(view, axis, index, 1);
    selected->rank--;
    for (int k = axis; k < selected->rank; k++) {
        selected->extent[k] = selected->extent[k + 1];
        selected->stride[k] = selected->stride[k + 1];
    }
    selected->extent[selected->rank] = 1;
    return MPS_SUCCESS;
}
