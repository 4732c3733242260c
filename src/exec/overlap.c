/* Whether two strided views may share an element. */
#include "exec/view.h"
#include <stdlib.h>

/* The view's bytes lie in [span[0], span[1]). */
static void find_span(const mps_view *view, intptr_t span[2]) {
    const int64_t size = (int64_t)mps_dtype_size(view->dtype);
    span[0] = (intptr_t)view->data;
    span[1] = span[0] + size;
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t reach = view->stride[axis] * (view->extent[axis] - 1) * size;
        span[reach > 0] += reach;
    }
}

/* The distances, in elements, that one axis can put between two views' elements: multiples of
 * `step` from `low` to `high`. */
typedef struct {
    int64_t step, low, high;
} distances;

/* Adds a view's axes to a list in falling order of step, joining those with equal steps. */
static void list_distances(const mps_view *view, int sign, distances *list, int *count) {
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t reach = sign * view->stride[axis] * (view->extent[axis] - 1);
        if (reach == 0)
            continue;
        const int64_t step = llabs(view->stride[axis]);
        int place = 0;
        while (place < *count && list[place].step > step)
            place++;
        if (place == *count || list[place].step != step) {
            for (int k = (*count)++; k > place; k--)
                list[k] = list[k - 1];
            list[place] = (distances){step, 0, 0};
        }
        *(reach < 0 ? &list[place].low : &list[place].high) += reach;
    }
}

/* False only if no choice of distances sums to `gap`. Parts of one array leave at most two
 * candidates on each axis; with more, the search gives up. */
static bool may_bridge(const distances *list, int count, int64_t gap) {
    if (count == 0)
        return gap == 0;
    int64_t low = gap;
    int64_t high = gap;
    for (int k = 1; k < count; k++) {
        low -= list[k].high;
        high -= list[k].low;
    }
    low = list->low + mps_round_up(mps_max(low - list->low, 0), list->step);
    high = mps_min(high, list->high);
    for (int64_t distance = low; distance <= high; distance += list->step)
        if (distance > low + list->step || may_bridge(list + 1, count - 1, gap - distance))
            return true;
    return false;
}

bool mps_view_overlap(const mps_view *a, const mps_view *b) {
    if (mps_view_count(a) == 0 || mps_view_count(b) == 0)
        return false;
    intptr_t first[2];
    intptr_t second[2];
    find_span(a, first);
    find_span(b, second);
    if (first[0] >= second[1] || second[0] >= first[1])
        return false;
    const int64_t size = (int64_t)mps_dtype_size(a->dtype);
    const int64_t gap = (intptr_t)b->data - (intptr_t)a->data;
    if (a->dtype != b->dtype || gap % size != 0)
        return true;
    distances list[2 * MPS_MAX_RANK];
    int count = 0;
    list_distances(a, 1, list, &count);
    list_distances(b, -1, list, &count);
    return may_bridge(list, count, gap / size);
}
