/* Products of sparse ensembles, member by member, and the explicit transpose.
 *
 * The factors share a type and a context, and may have any forms. One with a single member
 * broadcasts. A product's pattern comes from the patterns alone, so entries that cancel stay in it.
 * Its sums run in a fixed order, and give the same bits whatever the thread count. */
#ifndef MPSPARSE_SPGEMM_H
#define MPSPARSE_SPGEMM_H

#include <mpsparse/product.h>

/* A new matrix op(A). It keeps the type, the storage and a symmetric or Hermitian form; an affine
 * matrix gives a general one. */
MPS_API mps_status mps_crs_transpose(const mps_crs *matrix, mps_op op, mps_crs **transpose);

/* A new general matrix A B. */
MPS_API mps_status mps_crs_matmul(const mps_crs *a, const mps_crs *b, mps_crs **product);

/* A new matrix R A P. A NULL `r` stands for P^H, which is never formed; the result is then
 * symmetric or Hermitian in form if A's form makes it Hermitian, and otherwise general. */
MPS_API mps_status mps_crs_triple_product(const mps_crs *r, const mps_crs *a, const mps_crs *p,
                                          mps_crs **product);

/* The symbolic phase of a product, to be reused for new values. It is made on the host's threads,
 * and holds only patterns: the result's and, for R A P, that of R A. */
typedef struct mps_spgemm mps_spgemm;

MPS_API mps_status mps_spgemm_create(mps_graph *a, mps_graph *b, mps_spgemm **plan);

/* A NULL `r` stands for the transpose of `p`. */
MPS_API mps_status mps_spgemm_create_triple(mps_graph *r, mps_graph *a, mps_graph *p,
                                            mps_spgemm **plan);

/* Accepts NULL. */
MPS_API void mps_spgemm_destroy(mps_spgemm *plan);

/* The result's pattern, on which to create C. It is borrowed from the plan. */
MPS_API mps_graph *mps_spgemm_graph(const mps_spgemm *plan);

/* The numeric phase: C = A B, or C = R A P with `r` NULL if it was when the plan was made.
 *
 * The matrices have the plan's patterns. C is stored in full precision and shares no values with a
 * factor. It is general, or has the form that mps_crs_triple_product would give it. R A is held a
 * few rows at a time. Calls after the first allocate nothing and do not wait for the device. */
MPS_API mps_status mps_spgemm_compute(const mps_spgemm *plan, const mps_crs *a, const mps_crs *b,
                                      mps_crs *c);
MPS_API mps_status mps_spgemm_compute_triple(const mps_spgemm *plan, const mps_crs *r,
                                             const mps_crs *a, const mps_crs *p, mps_crs *c);

#endif
