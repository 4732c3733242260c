/* Seeded random numbers, and the transfer of test data to and from views. */
#include "support/data.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const mps_dtype scalar_types[4] = {MPS_FLOAT64, MPS_FLOAT32, MPS_COMPLEX128, MPS_COMPLEX64};

bool is_complex_type(mps_dtype dtype) {
    return dtype == MPS_COMPLEX128 || dtype == MPS_COMPLEX64;
}

bool is_double_type(mps_dtype dtype) {
    return dtype == MPS_FLOAT64 || dtype == MPS_COMPLEX128;
}

double epsilon_of(mps_dtype dtype) {
    return is_double_type(dtype) ? DBL_EPSILON : FLT_EPSILON;
}

/* The high half of Knuth's 64-bit linear congruential generator. */
static uint32_t random_bits(random_stream *stream) {
    stream->state = stream->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(stream->state >> 32);
}

int64_t random_integer(random_stream *stream, int64_t low, int64_t high) {
    return low + (int64_t)((uint64_t)random_bits(stream) * (uint64_t)(high - low + 1) >> 32);
}

double random_real(random_stream *stream) {
    return ldexp(random_bits(stream) >> 8, -23) - 1;
}

mps_complex128 *random_scalars(random_stream *stream, mps_dtype dtype, int64_t count) {
    mps_complex128 *values = calloc((size_t)count + 1, sizeof *values);
    for (int64_t k = 0; k < count; k++) {
        values[k].re = random_real(stream);
        values[k].im = is_complex_type(dtype) ? random_real(stream) : 0;
    }
    return values;
}

/* `values` in the shape of `view`. For a real view, only their real parts. */
static mps_view array_like(const mps_view *view, const mps_complex128 *values, int64_t *count) {
    const bool is_complex = is_complex_type(view->dtype);
    mps_view array = {.data = (void *)values,
                      .rank = view->rank,
                      .dtype = is_complex ? MPS_COMPLEX128 : MPS_FLOAT64,
                      .space = MPS_SPACE_HOST};
    *count = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        array.extent[axis] = view->extent[axis];
        array.stride[axis] = is_complex ? *count : 2 * *count;
        *count *= view->extent[axis];
    }
    return array;
}

void write_view(const mps_view *view, const mps_complex128 *values) {
    int64_t count = 0;
    const mps_view array = array_like(view, values, &count);
    OK(mps_view_copy(context, view, &array));
}

mps_complex128 *read_view(const mps_view *view) {
    int64_t count = 0;
    mps_view array = array_like(view, NULL, &count);
    array.data = calloc((size_t)count + 1, sizeof(mps_complex128));
    OK(mps_view_copy(context, &array, view));
    return array.data;
}

mps_vector vector_of(mps_dtype dtype, int64_t rows, int64_t columns, int64_t members,
                     const mps_complex128 *values) {
    mps_vector vector;
    OK(mps_vector_create(context, "test vector", dtype, rows, columns, members, &vector));
    write_view(&vector.view, values);
    return vector;
}

bool all_close(const mps_complex128 *got, const mps_complex128 *expected, int64_t count,
               double tolerance) {
    for (int64_t k = 0; k < count; k++) {
        const double error = hypot(got[k].re - expected[k].re, got[k].im - expected[k].im);
        if (!(error <= tolerance * (1 + hypot(expected[k].re, expected[k].im)))) {
            printf("\n    element %" PRId64 " is %.17g%+.17gi, not %.17g%+.17gi\n", k, got[k].re,
                   got[k].im, expected[k].re, expected[k].im);
            return false;
        }
    }
    return true;
}
