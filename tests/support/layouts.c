/* Test vectors in the orders and spacings that callers use. */
#include "support/layouts.h"
#include <math.h>
#include <stdlib.h>

test_vector random_vector(random_stream *stream, mps_dtype dtype, vector_layout layout,
                          int64_t rows, int64_t columns, int64_t members) {
    const int64_t wide = layout == PADDED     ? members + 2
                         : layout == REVERSED ? 2 * members
                                              : members;
    const int64_t size = rows * columns * wide;
    const int64_t strides[VECTOR_LAYOUTS][3] = {
        [MEMBERS_INNERMOST] = {columns * wide, wide, 1},
        [COLUMNS_OUTERMOST] = {wide, rows * wide, 1},
        [ROWS_INNERMOST] = {1, rows, rows * columns},
        [PADDED] = {columns * wide, wide, 1},
        [REVERSED] = {-columns * wide, -wide, -2},
    };
    const int64_t *stride = strides[layout];
    test_vector v = {.count = rows * columns * members};
    OK(mps_view_create(context, &(mps_view_spec){.dtype = dtype, .rank = 1, .extent = {size}},
                       &v.memory));
    const double nan = NAN;
    const mps_view gap = mps_view_of_array(MPS_FLOAT64, &nan, 1, 1);
    if (size > v.count)
        OK(mps_view_copy(context, &v.memory, &gap));
    const int64_t first = size == 0 ? 0 : layout == REVERSED ? size - 1 : layout == PADDED;
    const mps_view_spec spec = {.dtype = dtype,
                                .rank = 3,
                                .extent = {rows, columns, members},
                                .layout = MPS_LAYOUT_STRIDED,
                                .stride = {stride[0], stride[1], stride[2]}};
    OK(mps_view_borrow(context, &spec,
                       (char *)v.memory.data + first * (int64_t)mps_dtype_size(dtype),
                       &v.vector.view));
    v.values = random_scalars(stream, dtype, v.count);
    write_view(&v.vector.view, v.values);
    return v;
}

mps_complex128 *value_at(const test_vector *v, int64_t row, int64_t column, int64_t member) {
    const int64_t *extent = v->vector.view.extent;
    return &v->values[(row % extent[0] * extent[1] + column % extent[1]) * extent[2] +
                      member % extent[2]];
}

bool holds_its_values(const test_vector *v, double roundings) {
    mps_complex128 *got = read_view(&v->vector.view);
    const bool close = all_close(got, v->values, v->count, roundings * epsilon_of(v->memory.dtype));
    free(got);
    return close;
}

void destroy_vector(test_vector *v) {
    const int64_t size = v->memory.extent[0];
    if (size > v->count) {
        mps_complex128 *all = read_view(&v->memory);
        int64_t gaps = 0;
        for (int64_t k = 0; k < size; k++)
            gaps += isnan(all[k].re) != 0;
        CHECK(gaps == size - v->count);
        free(all);
    }
    mps_view_destroy(&v->memory);
    free(v->values);
}

void find_moments(const mps_complex128 *values, int64_t count, int ddof, mps_complex128 *mean,
                  mps_complex128 *variance) {
    long double re = 0, im = 0, squares = 0;
    for (int64_t k = 0; k < count; k++) {
        re += values[k].re;
        im += values[k].im;
    }
    *mean = (mps_complex128){(double)(re / count), (double)(im / count)};
    for (int64_t k = 0; k < count; k++)
        squares += pow(values[k].re - mean->re, 2) + pow(values[k].im - mean->im, 2);
    *variance = (mps_complex128){(double)(squares / (count - ddof)), 0};
}
