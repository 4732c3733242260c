/* Checks and geometry of views, for the layers that take them as arguments. */
#ifndef MPS_EXEC_VIEW_H
#define MPS_EXEC_VIEW_H

#include "exec/context.h"
#include <mpsparse/view.h>

MPS_BEGIN_C

/* Checks that a caller's view is well formed and that the context can reach it. Errors call it
 * `name`. */
mps_status mps_view_check(mps_context *context, const char *name, const mps_view *view);

/* Checks also that no two of its elements share an address. */
mps_status mps_view_check_writable(mps_context *context, const char *name, const mps_view *view);

/* Whether the views may share an element. Interleaved parts of one array, such as two of its
 * columns, do not. */
bool mps_view_overlap(const mps_view *a, const mps_view *b);

/* Lists the four axes by falling |stride|, those with one element first. */
void mps_view_sort_axes(const mps_view *view, int order[MPS_MAX_RANK]);

/* Gives the view gapless strides, with the axes in the order of `like`'s. */
void mps_view_pack_like(mps_view *view, const mps_view *like);

/* Describes trusted memory, with the last axis contiguous. */
mps_view mps_view_packed(mps_context *context, void *data, mps_space space, mps_dtype dtype,
                         int rank, const int64_t *extent);

/* Points a view with gapless strides at workspace in its space. */
mps_status mps_view_take(mps_context *context, mps_view *view);

MPS_END_C

static inline int64_t mps_view_count(const mps_view *view) {
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++)
        count *= view->extent[axis];
    return count;
}

/* Borrows [first, first + count) of one axis, unchecked. */
static inline mps_view mps_view_part(const mps_view *view, int axis, int64_t first, int64_t count) {
    mps_view part = *view;
    if (first != 0 && view->data)
        part.data =
            (char *)view->data + first * view->stride[axis] * (int64_t)mps_dtype_size(view->dtype);
    part.extent[axis] = count;
    part.owned = false;
    return part;
}

#endif
