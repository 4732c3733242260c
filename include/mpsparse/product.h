/* The ensemble product y = alpha op(A) x + beta y, member by member and column by column.
 *
 * x and y have the matrix's type and device, and any strides. A matrix, an x or a coefficient with
 * one member broadcasts to the members of y. If x and y overlap, x is read from a copy.
 *
 * The first product with each op builds a traversal of the pattern, which the graph keeps; later
 * ones allocate nothing and do not wait for the device. Results are the same bits on every run. */
#ifndef MPSPARSE_PRODUCT_H
#define MPSPARSE_PRODUCT_H

#include <mpsparse/crs.h>
#include <mpsparse/vector.h>

typedef enum mps_op {
    MPS_OP_NONE,
    MPS_OP_TRANSPOSE,
    MPS_OP_ADJOINT,  /* the conjugate transpose */
    MPS_OP_CONJUGATE /* the conjugate alone */
} mps_op;

#define MPS_MAX_BLOCK_THREADS 1024

/* The shape of the CUDA launch. A zero lets the library choose that field, and all zeros is the
 * tuned path. The host checks the fields and then goes its own way. */
typedef struct mps_device_config {
    int blocks;
    /* Threads that share a row's members (Stokhos's ThreadsPerVector). Each covers
     * ceil(members / vector_threads) of them (NumPerThread). */
    int vector_threads;
    /* Rows that a block works on at once. vector_threads x row_threads is at most
     * MPS_MAX_BLOCK_THREADS. */
    int row_threads;
} mps_device_config;

/* y = A x. */
MPS_API mps_status mps_crs_multiply(const mps_crs *matrix, const mps_vector *x,
                                    const mps_vector *y);

/* y = A x under a device config, which may be NULL. */
MPS_API mps_status mps_crs_multiply_with(const mps_crs *matrix, const mps_vector *x,
                                         const mps_vector *y, const mps_device_config *config);

/* y = alpha op(A) x + beta y. Where beta is zero, the old y does not matter. `config` may be NULL.
 */
MPS_API mps_status mps_crs_apply(const mps_crs *matrix, mps_op op, mps_coefficient alpha,
                                 const mps_vector *x, mps_coefficient beta, const mps_vector *y,
                                 const mps_device_config *config);

#endif
