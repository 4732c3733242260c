/* The Schwarz preconditioner: each rank's own block, and a coarse problem that all ranks hold. */
#ifndef MPS_MPI_SCHWARZ_H
#define MPS_MPI_SCHWARZ_H

#include "mpi/graph.h"
#include <mpsparse/spgemm.h>

/* The inverse of a matrix that one rank holds whole: any preconditioner, or a solve by LU. */
typedef struct mps_inverse {
    mps_context *context;
    mps_solver *solver;
    bool is_exact, had_failures;
    /* A member that LU fails gets zeros. Otherwise it gets NaN, which then reaches every rank. */
    bool is_optional;
    int64_t members;
    /* A solve takes all members, so a part of them is padded and masked. */
    mps_vector padded;
    uint8_t *active;
} mps_inverse;

/* NULL options ask for LU. None of these three is collective. Destroy even after a failure. */
mps_status mps_inverse_create(mps_crs *matrix, const mps_solver_options *options,
                              mps_inverse *inverse);
mps_status mps_inverse_apply(mps_inverse *inverse, mps_op op, int64_t first, bool keeps,
                             const mps_vector *r, const mps_vector *z);
void mps_inverse_destroy(mps_inverse *inverse);

/* Cuts a square host pattern into `count` aggregates of nearly equal size, from 1 to its rows. */
mps_status mps_aggregate_rows(mps_context *context, const mps_csr *csr, int count,
                              int32_t *aggregates);

/* The sparse products, in the order in which they are computed. */
enum {
    MPS_AZ,
    MPS_ZA,
    MPS_ZAZ,
    MPS_COARSE_PRODUCTS
};

/* What one block of A adds to each of them. */
typedef struct mps_coarse_term {
    mps_crs *restriction, *prolongation; /* Z^T on the block's rows, and Z on its columns */
    mps_crs *products[MPS_COARSE_PRODUCTS];
    mps_spgemm *plans[MPS_COARSE_PRODUCTS];
} mps_coarse_term;

typedef struct mps_coarse {
    const mps_mpi_crs *fine;
    int64_t rows;
    mps_coarse_term terms[MPS_BLOCKS];
    int *counts, *firsts; /* of each rank's entries of Z^T A Z, among all */
    int64_t inputs;
    mps_buffer values;
    mps_crs *matrix;
    mps_inverse inverse;
} mps_coarse;

/* Both use blocking collectives, so on an open link they must come before anything that can fail.
 * Destroy even after a failure. */
mps_status mps_coarse_create(const mps_mpi_crs *fine, int aggregates, mps_coarse *coarse);
mps_status mps_coarse_refresh(mps_coarse *coarse);
void mps_coarse_destroy(mps_coarse *coarse);

/* The whole preconditioner. */
typedef struct mps_schwarz {
    mps_inverse block;
    mps_mpi_coarse correction; /* never AUTO */
    mps_coarse coarse;
    bool keeps; /* the block's preconditioner of older values */
    mps_buffer scratch[4];
} mps_schwarz;

/* An mps_linear_map on an mps_schwarz, in an open link. */
mps_status mps_schwarz_apply(void *state, mps_op op, int64_t first, const mps_vector *r,
                             const mps_vector *z);
void mps_schwarz_destroy(mps_context *context, mps_schwarz *schwarz);

#endif
