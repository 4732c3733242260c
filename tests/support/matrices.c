/* Moves host arrays into matrices and vectors, and back. */
#include "support/matrices.h"
#include <stdlib.h>

mps_view view_of_reals(const double *values, int64_t rows, int64_t members) {
    return mps_view_of_array(MPS_FLOAT64, values, rows, members);
}

mps_view view_for(mps_dtype dtype, const mps_complex128 *values, int64_t rows, int64_t members) {
    mps_view view = mps_view_of_array(MPS_COMPLEX128, values, rows, members);
    if (!is_complex_type(dtype)) {
        view.dtype = MPS_FLOAT64;
        view.stride[0] *= 2;
        view.stride[1] *= 2;
    }
    return view;
}

mps_crs *matrix_of(const triplets *pattern, mps_crs_options options, mps_view values) {
    mps_graph *graph = graph_of(pattern);
    mps_crs *matrix = NULL;
    OK(mps_crs_create(graph, values.extent[1], &options, &matrix));
    mps_graph_destroy(graph);
    OK(mps_crs_set_values(matrix, &values));
    return matrix;
}

mps_complex128 *read_values(const mps_crs *matrix) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    mps_complex128 *values = calloc((size_t)(info.entries * info.members) + 1, sizeof *values);
    const mps_view view = mps_view_of_array(MPS_COMPLEX128, values, info.entries, info.members);
    OK(mps_crs_get_members(matrix, 0, &view));
    return values;
}

mps_vector vector_of_reals(mps_dtype dtype, const double *values, int64_t rows, int64_t members) {
    const mps_view array = view_of_reals(values, rows, members);
    mps_vector source;
    mps_vector vector;
    OK(mps_vector_borrow(context, &array, &source));
    OK(mps_vector_create(context, "test vector", dtype, rows, 1, members, &vector));
    OK(mps_view_copy(context, &vector.view, &source.view));
    return vector;
}

/* Frees `got`. */
static bool equals_reals(mps_complex128 *got, const double *expected, int64_t count) {
    bool equal = true;
    for (int64_t k = 0; equal && k < count; k++)
        equal = all_close(&got[k], &(mps_complex128){expected[k], 0}, 1, 0);
    free(got);
    return equal;
}

bool values_equal(const mps_crs *matrix, const double *expected) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    return equals_reals(read_values(matrix), expected, info.entries * info.members);
}

bool vector_equals(const mps_vector *vector, const double *expected) {
    const int64_t *extent = vector->view.extent;
    return equals_reals(read_view(&vector->view), expected, extent[0] * extent[1] * extent[2]);
}
