/* Making ensemble vectors, and checking them as operands. */
#include "mpvector/vector.h"
#include "exec/copy.h"

static const char *const axis_names[] = {"rows", "columns", "members"};

static mps_status check_type_and_extents(mps_context *context, const char *name, mps_dtype dtype,
                                         const int64_t *extent) {
    if (!mps_is_scalar_type(dtype))
        return MPS_FAIL(context, MPS_ERROR_TYPE,
                        "%s is %s, but a vector holds floating-point scalars", name,
                        mps_dtype_name(dtype));
    for (int axis = MPS_ROWS; axis <= MPS_MEMBERS; axis++) {
        const int least = axis == MPS_MEMBERS;
        if (extent[axis] < least || extent[axis] > MPS_MAX_COUNT)
            return MPS_FAIL(context, extent[axis] < least ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                            "%s has %" PRId64 " %s; expected %d to %d", name, extent[axis],
                            axis_names[axis], least, MPS_MAX_COUNT);
    }
    return MPS_SUCCESS;
}

mps_status mps_vector_create(mps_context *context, const char *label, mps_dtype dtype, int64_t rows,
                             int64_t columns, int64_t members, mps_vector *vector) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, vector);
    *vector = (mps_vector){0};
    const mps_view_spec spec = {.label = label ? label : "vector",
                                .dtype = dtype,
                                .rank = 3,
                                .extent = {rows, columns, members}};
    MPS_TRY(check_type_and_extents(context, spec.label, dtype, spec.extent));
    return mps_view_create(context, &spec, &vector->view);
}

mps_status mps_vector_borrow(mps_context *context, const mps_view *view, mps_vector *vector) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, vector);
    MPS_TRY(mps_view_check(context, "the view", view));
    if (view->rank < 1 || view->rank > 3)
        return MPS_FAIL(context, MPS_ERROR_SHAPE, "the view has rank %d; a vector needs 1, 2 or 3",
                        view->rank);
    mps_view axes = *view;
    if (view->rank < 3) {
        axes.extent[MPS_MEMBERS] = view->rank == 2 ? view->extent[1] : 1;
        axes.stride[MPS_MEMBERS] = view->rank == 2 ? view->stride[1] : 1;
        axes.extent[MPS_COLUMNS] = 1;
        axes.stride[MPS_COLUMNS] = 0;
    }
    axes.rank = 3;
    axes.owned = false;
    axes.context = context;
    MPS_TRY(check_type_and_extents(context, "the view", axes.dtype, axes.extent));
    vector->view = axes;
    return MPS_SUCCESS;
}

void mps_vector_destroy(mps_vector *vector) {
    if (vector)
        mps_view_destroy(&vector->view);
}

mps_status mps_vector_check(mps_context *context, const char *name, const mps_vector *vector,
                            mps_dtype dtype) {
    if (!vector)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is NULL", name);
    const mps_view *view = &vector->view;
    MPS_TRY(mps_view_check(context, name, view));
    if (view->rank != 3)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s has rank %d, so it is not a vector", name,
                        view->rank);
    MPS_TRY(check_type_and_extents(context, name, view->dtype, view->extent));
    if (mps_on_gpu(context) && view->space != MPS_SPACE_DEVICE)
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s is on the host, but the call is on GPU %d",
                        name, context->gpu.ordinal);
    if (view->dtype != dtype)
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s; expected %s", name,
                        mps_dtype_name(view->dtype), mps_dtype_name(dtype));
    return MPS_SUCCESS;
}

mps_status mps_vector_check_extent(mps_context *context, const char *name, const mps_vector *vector,
                                   int axis, int64_t expected, const char *source) {
    const int64_t extent = vector->view.extent[axis];
    if (extent == expected || (axis == MPS_MEMBERS && extent == 1))
        return MPS_SUCCESS;
    return MPS_FAIL(context, MPS_ERROR_SHAPE, "%s has %" PRId64 " %s, but %s %" PRId64, name,
                    extent, axis_names[axis], source, expected);
}

mps_status mps_vector_take(mps_context *context, mps_dtype dtype, int64_t rows, int64_t columns,
                           int64_t members, mps_vector *vector) {
    int64_t count = 0;
    if (__builtin_mul_overflow(rows, columns, &count) ||
        __builtin_mul_overflow(count, members, &count))
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "%" PRId64 " x %" PRId64 " x %" PRId64 " scalars overflow a 64-bit size",
                        rows, columns, members);
    vector->view = mps_view_packed(context, NULL, context->space, dtype, 3,
                                   (int64_t[]){rows, columns, members});
    return mps_view_take(context, &vector->view);
}

mps_status mps_factor_prepare(mps_context *context, const char *name, mps_coefficient coefficient,
                              const mps_vector *result, mps_factor *factor) {
    const mps_view *like = &result->view;
    const mps_vector *each = coefficient.per_member;
    *factor = (mps_factor){.re = coefficient.re, .im = coefficient.im};
    if (!each && coefficient.im != 0 && !mps_is_complex(like->dtype))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s has an imaginary part, but the result is %s",
                        name, mps_dtype_name(like->dtype));
    if (!each)
        return MPS_SUCCESS;

    MPS_TRY(mps_vector_check(context, name, each, like->dtype));
    const int64_t *extent = each->view.extent;
    MPS_TRY(mps_vector_check_extent(context, name, each, MPS_ROWS, 1, "a coefficient has"));
    for (int axis = MPS_COLUMNS; axis <= MPS_MEMBERS; axis++)
        if (extent[axis] != 1)
            MPS_TRY(mps_vector_check_extent(context, name, each, axis, like->extent[axis],
                                            "the result has"));
    mps_vector copy;
    if (mps_view_overlap(&each->view, like)) {
        MPS_TRY(mps_vector_take(context, like->dtype, 1, extent[MPS_COLUMNS], extent[MPS_MEMBERS],
                                &copy));
        MPS_TRY(mps_view_copy_trusted(context, &copy.view, &each->view));
        each = &copy;
    }
    factor->each = mps_operand_of(each);
    return MPS_SUCCESS;
}
