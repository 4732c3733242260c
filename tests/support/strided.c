/* Lays vectors out at random inside rooms of guard values. */
#include "support/strided.h"
#include <stdlib.h>

static double random_part(random_stream *stream, mps_dtype dtype) {
    const double high = random_real(stream);
    return is_double_type(dtype) ? high + 0x1p-26 * random_real(stream) : high;
}

mps_complex128 random_scalar(random_stream *stream, mps_dtype dtype) {
    const double re = random_part(stream, dtype);
    return (mps_complex128){re, is_complex_type(dtype) ? random_part(stream, dtype) : 0};
}

int64_t strided_index(const strided *operand, int64_t row, int64_t column, int64_t member) {
    const mps_view *view = &operand->vector.view;
    const int64_t position[3] = {row, column, member};
    int64_t index = operand->origin;
    for (int axis = 0; axis < 3; axis++)
        index += view->extent[axis] > 1 ? position[axis] * view->stride[axis] : 0;
    return index;
}

/* Chooses the strides, moves `origin` past the reversed axes, and returns the elements spanned. */
static int64_t arrange(random_stream *stream, arrangement how, mps_view_spec *spec,
                       int64_t *origin) {
    static const int orders[][3] = {{2, 1, 0}, {2, 0, 1}, {1, 2, 0},
                                    {1, 0, 2}, {0, 2, 1}, {0, 1, 2}};
    const int *inside_out = orders[how == ARRANGE_ANY ? random_integer(stream, 0, 5) : 0];
    int64_t span = 1;
    for (int k = 0; k < 3; k++) {
        const int axis = inside_out[k];
        if (how == ARRANGE_ANY || (how == ARRANGE_PADDED && k > 0))
            span += random_integer(stream, 0, k > 0 ? 4 : 1);
        const bool reversed = how == ARRANGE_ANY && random_integer(stream, 0, 3) == 0;
        const int64_t steps = spec->extent[axis] > 1 ? spec->extent[axis] - 1 : 0;
        spec->stride[axis] = reversed ? -span : span;
        *origin += reversed ? steps * span : 0;
        span *= steps + 1;
    }
    return span;
}

strided random_strided(random_stream *stream, mps_dtype dtype, const int64_t extent[3],
                       arrangement how, double guard) {
    strided made = {.origin = STRIDED_MARGIN};
    mps_view_spec spec = {.dtype = dtype,
                          .rank = 3,
                          .extent = {extent[0], extent[1], extent[2]},
                          .layout = MPS_LAYOUT_STRIDED};
    const int64_t length =
        STRIDED_MARGIN + arrange(stream, how, &spec, &made.origin) + STRIDED_MARGIN;
    const size_t size = mps_dtype_size(dtype);
    const int64_t skew = how == ARRANGE_PACKED ? 0 : random_integer(stream, 0, 3);
    OK(mps_memory_allocate(context, "room", MPS_SPACE_DEFAULT, length + skew, size, &made.block));
    char *start = (char *)made.block + (size_t)skew * (is_complex_type(dtype) ? size / 2 : size);

    const mps_view_spec room = {.dtype = dtype, .rank = 1, .extent = {length}};
    mps_view view;
    OK(mps_view_borrow(context, &room, start, &made.room));
    OK(mps_view_borrow(context, &spec, start + (size_t)made.origin * size, &view));
    OK(mps_vector_borrow(context, &view, &made.vector));

    made.copy = calloc((size_t)length, sizeof *made.copy);
    for (int64_t k = 0; k < length; k++)
        made.copy[k].re = guard;
    for (int64_t row = 0; row < extent[MPS_ROWS]; row++)
        for (int64_t column = 0; column < extent[MPS_COLUMNS]; column++)
            for (int64_t member = 0; member < extent[MPS_MEMBERS]; member++)
                made.copy[strided_index(&made, row, column, member)] = random_scalar(stream, dtype);
    write_view(&made.room, made.copy);
    return made;
}

void free_strided(strided *operand) {
    mps_memory_free(context, operand->block);
    free(operand->copy);
    *operand = (strided){0};
}
