/* The kernels of Jacobi, block Jacobi and Chebyshev. */
#ifndef MPS_SOLVE_PRECOND_KERNELS_PRECOND_H
#define MPS_SOLVE_PRECOND_KERNELS_PRECOND_H

#include "solve/systems.h"

/* Unused fields are zeroed. */
typedef struct mps_precond_job {
    mps_values values;
    mps_csr csr;
    int32_t *faults;
    mps_operand inverse; /* rows x block size x members */
    int32_t block_size;
    bool mends; /* a zero on the diagonal stands for the largest entry of its row */
    mps_op op;
    mps_operand r, z, product, change, scratch;
    double keep, gain;
} mps_precond_job;

typedef mps_status mps_precond_kernel(mps_context *, mps_lanes, const mps_precond_job *);

typedef struct mps_precond_kernels {
    mps_precond_kernel *invert_diagonal;
    /* A "row" is a block here, and `scratch` has the shape of the inverse. */
    mps_precond_kernel *invert_blocks;
    mps_precond_kernel *apply_blocks; /* z = op(inverse) r */
    /* change = keep change + gain inverse (r - product), and z += change. Without a product, z and
     * the change start from zero. */
    mps_precond_kernel *smooth;
    /* z, of one row, = 1 / max over i of |inverse_i| sum over j of |a_ij|. Those sums are in
     * `product`, if that is set. */
    mps_status (*bound_spectrum)(mps_context *, mps_step, const mps_precond_job *);
} mps_precond_kernels;

#endif
