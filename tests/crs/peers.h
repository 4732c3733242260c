/* Other libraries' products, as references. All work in complex128, on a model with a tidy pattern.
 *
 * x is [member][row], and so is the op(A) x that they return for the caller to free. */
#ifndef MPS_TESTS_CRS_PEERS_H
#define MPS_TESTS_CRS_PEERS_H

#include "support/ensembles.h"

typedef mps_complex128 *peer_product(const ensemble *model, mps_op op, const mps_complex128 *x);

/* On a dense copy of each member. */
peer_product openblas_product;

/* On the block-diagonal matrix of all members. Only in a CUDA build, on a GPU context. */
peer_product cusparse_product;

#endif
