/* Views and policies for the tests of users' kernels, in the common subset of C and C++. */
#ifndef MPS_TESTS_EXEC_FIXTURES_H
#define MPS_TESTS_EXEC_FIXTURES_H

#include "support/data.h"
#include <string.h>

/* A view of zeros where the context computes. */
static inline mps_view new_view(const char *label, mps_dtype dtype, int64_t rows, int64_t columns) {
    mps_view_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.label = label;
    spec.dtype = dtype;
    spec.rank = columns == 1 ? 1 : 2;
    spec.extent[0] = rows;
    spec.extent[1] = columns;
    mps_view view;
    OK(mps_view_create(context, &spec, &view));
    return view;
}

/* A filled host mirror, to be destroyed before the view. */
static inline mps_view fetch(const mps_view *view) {
    mps_view mirror;
    OK(mps_view_mirror(view, &mirror));
    OK(mps_view_copy(context, &mirror, view));
    return mirror;
}

/* One element of a view of int64_t. */
static inline int64_t integer_at(const mps_view *view, int64_t i) {
    int64_t value = -1;
    OK(mps_memory_copy(context, &value, MPS_SPACE_HOST, (int64_t *)view->data + i, view->space,
                       sizeof value));
    return value;
}

/* Whether a view of int64_t holds first, first + step, ... in C order. */
static inline bool holds_sequence(const mps_view *view, int64_t first, int64_t step) {
    mps_view mirror = fetch(view);
    int64_t wrong = 0;
    for (int64_t i = 0; i < view->extent[0]; i++)
        for (int64_t j = 0; j < view->extent[1]; j++)
            wrong += MPS_AT(int64_t, mirror, i, j) != first + step * (i * view->extent[1] + j);
    mps_view_destroy(&mirror);
    return wrong == 0;
}

enum {
    VARIANTS = 8
};

/* The policy under each schedule, with and without the light-weight hint and a chunk size. */
static inline mps_policy variant_of(mps_policy policy, int variant) {
    policy.schedule = variant & 1 ? MPS_SCHEDULE_DYNAMIC : MPS_SCHEDULE_STATIC;
    policy.light_weight = (variant & 2) != 0;
    policy.chunk = variant & 4 ? 7 : 0;
    return policy;
}

static inline int64_t threads_launched(void) {
    const mps_launch_shape shape = mps_context_last_launch(context);
    return shape.blocks * shape.threads[0] * shape.threads[1];
}

#endif
