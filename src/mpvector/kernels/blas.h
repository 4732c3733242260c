/* The kernels of the ensemble BLAS. */
#ifndef MPS_MPVECTOR_KERNELS_BLAS_H
#define MPS_MPVECTOR_KERNELS_BLAS_H

#include "exec/step.h"
#include "mpvector/vector.h"

/* The columns of a basis that one pass takes. More read y less often, but cost registers. */
enum {
    MPS_BASIS_GROUP = STEP_MAX_TERMS
};

/* Unused operands are zeroed. */
typedef struct mps_blas_job {
    mps_operand x, y, z;    /* z is written */
    mps_factor alpha, beta; /* these three are the same in every row */
    mps_operand each;       /* a reduction's result, or the weights of a basis */
    /* For a basis at x: its columns, and the strides from one to the next in x and in `each`. */
    int group;
    int64_t x_step, each_step;
    double divisor;
    uint64_t seed;
    bool streams; /* a fill that is too large to stay in the cache */
    const int32_t *chosen;
} mps_blas_job;

typedef mps_status mps_blas_kernel(mps_context *, mps_step, const mps_blas_job *);

typedef struct mps_update_kernels {
    mps_blas_kernel *fill;        /* z = alpha */
    mps_blas_kernel *fill_random; /* z = the number at the offset in y, which has no data */
    mps_blas_kernel *scale;       /* z = alpha x */
    mps_blas_kernel *axpby;       /* z = alpha x + beta y */
    mps_blas_kernel *multiply;    /* z = x y */
    mps_blas_kernel *reciprocal;  /* z = 1 / x */
    mps_blas_kernel *add_columns; /* z = alpha x each + beta y */
    mps_blas_kernel *gather;      /* z = the chosen members of x; never flat */
} mps_update_kernels;

typedef struct mps_total_kernels {
    mps_blas_kernel *dot;         /* x^H y */
    mps_blas_kernel *dot_columns; /* x^H y for a group of columns */
    mps_blas_kernel *sum;         /* the sum of x, over the divisor */
    mps_blas_kernel *spread;      /* the sum of |x - alpha|^2, over the divisor */
    mps_blas_kernel *norms[3];    /* by mps_norm */
    /* Each row's mean or, with a divisor, variance over its `group` members, which are contiguous.
     */
    mps_blas_kernel *row_moments;
} mps_total_kernels;

#ifdef MPS_VARIANT_SUFFIX
#include "mpvector/operand.h"

/* The hooks that both kernel texts use. */

KERNEL_INLINE bool read_alpha(const mps_blas_job *job, step_at at, pack *factors) {
    factors[0] = factor_read(&job->alpha, at);
    return true;
}

/* A lone operand has all of the core's misses to itself, so it is fetched further ahead. */
KERNEL_INLINE void read_x(const mps_blas_job *job, step_at at, pack *loaded) {
    const scalar *place = operand_at(&job->x, at.row, at.column, at.member);
    pack_prefetch(place, mps_max(job->x.row_stride, 4L * OPERAND_AHEAD / (int64_t)sizeof(scalar)));
    loaded[0] = load_members(place, job->x.member_stride, at.count);
}

KERNEL_INLINE void read_x_and_y(const mps_blas_job *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(&job->x, at);
    loaded[1] = operand_read(&job->y, at);
}

/* Element `k` of a group, which lies k steps on from `first`; zero past the group's end. */
KERNEL_INLINE pack read_in_group(const mps_blas_job *job, const mps_operand *first, int64_t step,
                                 int k, step_at at) {
    const int64_t offset = operand_offset(first, at.row, at.column, at.member) + k * step;
    if (k >= job->group)
        return pack_zero();
    return load_members(fetching_ahead(first, (scalar *)first->data + offset), first->member_stride,
                        at.count);
}

KERNEL_INLINE void read_basis_and_y(const mps_blas_job *job, step_at at, pack *loaded) {
    KERNEL_UNROLL
    for (int k = 0; k < MPS_BASIS_GROUP; k++)
        loaded[k] = read_in_group(job, &job->x, job->x_step, k, at);
    loaded[MPS_BASIS_GROUP] = operand_read(&job->y, at);
}
#endif

#endif
