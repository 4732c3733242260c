/* Matrices and vectors from host arrays, and comparisons of them with host arrays. */
#ifndef MPS_TESTS_MATRICES_H
#define MPS_TESTS_MATRICES_H

#include "support/patterns.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Views of values[rows][members]. For a real type, view_for shows only the real parts. */
mps_view view_of_reals(const double *values, int64_t rows, int64_t members);
mps_view view_for(mps_dtype dtype, const mps_complex128 *values, int64_t rows, int64_t members);

/* A matrix on `context` with a value for each triplet and member. */
mps_crs *matrix_of(const triplets *pattern, mps_crs_options options, mps_view values);

/* A matrix's values as [entry][member], which the caller frees. */
mps_complex128 *read_values(const mps_crs *matrix);

/* A vector of one column from values[rows][members]. */
mps_vector vector_of_reals(mps_dtype dtype, const double *values, int64_t rows, int64_t members);

/* Exact comparisons with expected[entry or row][member]. */
bool values_equal(const mps_crs *matrix, const double *expected);
bool vector_equals(const mps_vector *vector, const double *expected);

#ifdef __cplusplus
}
#endif

#endif
