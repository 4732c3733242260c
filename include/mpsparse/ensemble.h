/* Parts of an ensemble, and statistics over its members. mps_crs_range is in crs.h.
 *
 * Vectors follow the rules of blas.h. Lists of members are host arrays, numbered from 0, in any
 * order and with repeats if need be. */
#ifndef MPSPARSE_ENSEMBLE_H
#define MPSPARSE_ENSEMBLE_H

#include <mpsparse/crs.h>
#include <mpsparse/vector.h>

/* Borrows members [first, first + count) of x, which must outlive the range. */
MPS_API mps_status mps_vector_range(mps_context *context, const mps_vector *x, int64_t first,
                                    int64_t count, mps_vector *range);

/* Likewise for columns. */
MPS_API mps_status mps_vector_column_range(mps_context *context, const mps_vector *x, int64_t first,
                                           int64_t count, mps_vector *range);

/* Member k of y becomes member chosen[k] of x, for each of y's members. */
MPS_API mps_status mps_vector_gather(mps_context *context, const mps_vector *x,
                                     const int64_t *chosen, const mps_vector *y);

/* The mean over members, into a result of rows x columns x 1. */
MPS_API mps_status mps_vector_mean(mps_context *context, const mps_vector *x,
                                   const mps_vector *result);

/* The sum of |x - mean|^2 over members, divided by members - ddof: ddof is 0 for a population and
 * 1 for a sample. Like a norm's, the result may be real. */
MPS_API mps_status mps_vector_variance(mps_context *context, const mps_vector *x, int ddof,
                                       const mps_vector *result);

/* A new matrix of `count` members, whose member k is member chosen[k] of `matrix`. It keeps the
 * graph, the type, the form and the storage. */
MPS_API mps_status mps_crs_gather(const mps_crs *matrix, int64_t count, const int64_t *chosen,
                                  mps_crs **gathered);

/* A new general matrix whose members are an affine matrix's terms. Real terms stay real. */
MPS_API mps_status mps_crs_get_terms(const mps_crs *matrix, mps_crs **terms);

/* Reads an affine matrix's coefficients into a view (terms, members) in any space. */
MPS_API mps_status mps_crs_get_coefficients(const mps_crs *matrix, const mps_view *coefficients);

/* The zero-based row and column of each value in MPS_ORDER_INPUTS, into two host arrays of
 * mps_crs_info's `inputs` elements. A matrix made on these triplets takes values in that order. */
MPS_API mps_status mps_crs_get_inputs(const mps_crs *matrix, int32_t *rows, int32_t *columns);

/* New matrices of one member, with the mean or the variance of each entry. They keep the graph, the
 * type and a symmetric or Hermitian form, and are stored in full precision. */
MPS_API mps_status mps_crs_mean(const mps_crs *matrix, mps_crs **mean);
MPS_API mps_status mps_crs_variance(const mps_crs *matrix, int ddof, mps_crs **variance);

#endif
