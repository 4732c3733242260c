/* Deep copy against an element-by-element model, over random shapes, strides, types and spaces. */
#include "support/data.h"
#include <stdlib.h>
#include <string.h>

static const mps_space spaces[] = {MPS_SPACE_HOST, MPS_SPACE_DEFAULT, MPS_SPACE_PINNED};

/* A view inside an arena, with a copy of the arena on the host. */
typedef struct {
    mps_view view;
    char *arena, *model;
    int64_t bytes, offset;
} placed;

static int64_t size_of(const mps_view *view) {
    return (int64_t)mps_dtype_size(view->dtype);
}

/* Random strides: any order of axes, with gaps, reversals and, in a source, repeats. */
static void scatter(random_stream *stream, placed *at, bool source) {
    mps_view *view = &at->view;
    int order[MPS_MAX_RANK] = {0};
    for (int k = 0; k < view->rank; k++) {
        const int64_t other = random_integer(stream, 0, k);
        order[k] = order[other];
        order[other] = k;
    }
    const bool tidy = random_integer(stream, 0, 1);
    int64_t span = 1;
    at->offset = random_integer(stream, 0, 1);
    for (int k = 0; k < view->rank; k++) {
        const int axis = order[k];
        const int64_t kind = tidy ? 0 : random_integer(stream, 0, source ? 4 : 3);
        const int64_t step = kind == 4 ? 0 : span + (kind == 2);
        view->stride[axis] = kind == 3 ? -step : step;
        at->offset += kind == 3 ? step * (view->extent[axis] - 1) : 0;
        span += step * (view->extent[axis] - 1);
    }
    at->bytes = (span + 1) * size_of(view);
}

/* Fills an arena with numbers that every type holds exactly. */
static void settle(placed *at, mps_space space, int salt) {
    const mps_view_spec spec = {
        "arena", at->view.dtype, 1, {at->bytes / size_of(&at->view)}, .space = space};
    mps_view arena;
    OK(mps_view_create(context, &spec, &arena));
    at->arena = arena.data;
    at->view.space = arena.space;
    at->view.context = context;
    at->view.data = at->arena + at->offset * size_of(&at->view);
    at->model = malloc((size_t)at->bytes + sizeof(double));
    const bool wide = is_double_type(at->view.dtype);
    for (int64_t k = 0; k < at->bytes / (wide ? 8 : 4) + 1; k++)
        if (wide)
            ((double *)at->model)[k] = (double)(salt * (k + 1));
        else
            ((float *)at->model)[k] = (float)(salt * (k + 1));
    OK(mps_memory_copy(context, at->arena, space, at->model, MPS_SPACE_HOST, (size_t)at->bytes));
}

static void convert(char *to, mps_dtype to_type, const char *from, mps_dtype from_type) {
    if (to_type == from_type) {
        memcpy(to, from, mps_dtype_size(to_type));
        return;
    }
    for (int part = 0; part <= is_complex_type(to_type); part++) {
        double value = 0;
        if (part <= is_complex_type(from_type))
            value = is_double_type(from_type) ? ((const double *)from)[part]
                                              : ((const float *)from)[part];
        if (is_double_type(to_type))
            ((double *)to)[part] = value;
        else
            ((float *)to)[part] = (float)value;
    }
}

/* Copies, and compares the whole of the destination's arena with the model. */
static void check_copy(const placed *to, const placed *from) {
    char *expected = malloc((size_t)to->bytes);
    memcpy(expected, to->model, (size_t)to->bytes);
    const int64_t *extent = to->view.extent;
    for (int64_t n = 0; n < extent[0] * extent[1] * extent[2] * extent[3]; n++) {
        int64_t to_at = to->offset;
        int64_t from_at = from->offset;
        for (int64_t axis = to->view.rank - 1, rest = n; axis >= 0; rest /= extent[axis--]) {
            const int64_t index = rest % extent[axis];
            to_at += index * to->view.stride[axis];
            from_at += from->view.extent[axis] > 1 ? index * from->view.stride[axis] : 0;
        }
        convert(expected + to_at * size_of(&to->view), to->view.dtype,
                from->model + from_at * size_of(&from->view), from->view.dtype);
    }
    OK(mps_view_copy(context, &to->view, &from->view));
    OK(mps_memory_copy(context, to->model, MPS_SPACE_HOST, to->arena, to->view.space,
                       (size_t)to->bytes));
    CHECK(memcmp(to->model, expected, (size_t)to->bytes) == 0);
    free(expected);
}

static void clear(placed *at) {
    mps_memory_free(context, at->arena);
    free(at->model);
}

static void copy_between(placed to, mps_space to_space, placed from, mps_space from_space) {
    settle(&to, to_space, -1);
    settle(&from, from_space, 1);
    check_copy(&to, &from);
    clear(&to);
    clear(&from);
}

static placed random_shape(random_stream *stream) {
    static const int64_t longest[] = {1, 9000, 140, 19, 7};
    placed at = {.view = {.rank = (int)random_integer(stream, 0, MPS_MAX_RANK),
                          .dtype = (mps_dtype)random_integer(stream, 0, MPS_UINT8)}};
    for (int axis = 0; axis < MPS_MAX_RANK; axis++) {
        const int64_t most = random_integer(stream, 0, 3) ? longest[at.view.rank] : 3;
        at.view.extent[axis] = axis < at.view.rank ? random_integer(stream, 1, most) : 1;
    }
    return at;
}

static void any_view_copies_to_any_other(void) {
    random_stream stream = {11};
    for (int trial = 0; trial < (on_gpu() ? 540 : 2700); trial++) {
        describe_case("trial %d", trial);
        placed to = random_shape(&stream);
        placed from = to;
        const mps_dtype other = scalar_types[random_integer(&stream, 0, 3)];
        if (to.view.dtype <= MPS_COMPLEX64 &&
            is_complex_type(other) <= is_complex_type(to.view.dtype))
            from.view.dtype = other;
        if (random_integer(&stream, 0, 4) == 0)
            from.view.extent[random_integer(&stream, 0, MPS_MAX_RANK - 1)] = 1;
        scatter(&stream, &to, false);
        scatter(&stream, &from, true);
        copy_between(to, spaces[trial % 3], from, spaces[trial / 3 % 3]);
    }
}

static void overlapping_views_copy_as_if_through_a_temporary(void) {
    random_stream stream = {12};
    for (int trial = 0; trial < 240; trial++) {
        describe_case("trial %d", trial);
        placed to = random_shape(&stream);
        placed from = to;
        scatter(&stream, &to, false);
        scatter(&stream, &from, true);
        to.bytes = to.bytes > from.bytes ? to.bytes : from.bytes;
        settle(&to, spaces[trial % 3], 1);
        from.model = to.model;
        from.view.context = context;
        from.view.space = to.view.space;
        from.view.data = to.arena + from.offset * size_of(&to.view);
        check_copy(&to, &from);
        clear(&to);
    }
}

/* Past the 32 MB that are staged at once between spaces, and the 16 MB that bypass the cache. */
static void large_arrays_go_into_tiles_and_back(void) {
    static const struct {
        mps_dtype tiles, array;
        int64_t width;
    } cases[] = {{MPS_FLOAT64, MPS_FLOAT64, 3},
                 {MPS_FLOAT32, MPS_FLOAT64, 80},
                 {MPS_COMPLEX128, MPS_COMPLEX128, 11}};
    for (int k = 0; k < 3 * COUNT_OF(cases); k++) {
        describe_case("case %d", k);
        const int64_t width = cases[k / 3].width;
        const int64_t size = (int64_t)mps_dtype_size(cases[k / 3].array);
        const int64_t slots = (33 << 20) / (3 * width * size) + 1;
        placed tiles = {.view = {.extent = {3, slots, width, 1},
                                 .stride = {slots * width, width, 1},
                                 .rank = 3,
                                 .dtype = cases[k / 3].tiles}};
        placed array = tiles;
        array.view.dtype = cases[k / 3].array;
        const int64_t strides[][3] = {{width, 3 * width, 1}, {slots * width, 1, slots}};
        memcpy(array.view.stride, strides[k % 3 > 0], sizeof *strides);
        tiles.bytes = 3 * slots * width * size_of(&tiles.view);
        array.bytes = 3 * slots * width * size;
        if (k % 3 < 2)
            copy_between(tiles, MPS_SPACE_DEFAULT, array, MPS_SPACE_HOST);
        else
            copy_between(array, MPS_SPACE_HOST, tiles, MPS_SPACE_DEFAULT);
    }
}

static void a_bad_copy_is_refused(void) {
    double data[8] = {0};
    mps_view to = mps_view_of_array(MPS_FLOAT64, data, 2, 2);
    mps_view from = mps_view_of_array(MPS_FLOAT64, data + 4, 1, 3);
    FAILS(mps_view_copy(context, &to, &from), MPS_ERROR_SHAPE, "on axis 1 the source has 3");
    from = mps_view_of_array(MPS_COMPLEX64, data + 4, 2, 2);
    FAILS(mps_view_copy(context, &to, &from), MPS_ERROR_TYPE, "imaginary");
    from.dtype = MPS_INT64;
    FAILS(mps_view_copy(context, &to, &from), MPS_ERROR_TYPE, "does not convert");
    to.stride[0] = 1;
    FAILS(mps_view_copy(context, &to, &to), MPS_ERROR_ARGUMENT, "overlap");
    FAILS(mps_view_copy(context, &from, NULL), MPS_ERROR_ARGUMENT, "the source is NULL");
}

const test_case test_cases[] = {
    TEST_CASE(any_view_copies_to_any_other),
    TEST_CASE(overlapping_views_copy_as_if_through_a_temporary),
    TEST_CASE(large_arrays_go_into_tiles_and_back),
    TEST_CASE(a_bad_copy_is_refused),
    TEST_END,
};
