/* What the BLAS calls share: the checks of their operands, and the choice of loop order. */
#ifndef MPS_MPVECTOR_SWEEP_H
#define MPS_MPVECTOR_SWEEP_H

#include "mpvector/kernels/blas.h"

MPS_KERNEL_FAMILY(mps_update_kernels)
MPS_KERNEL_FAMILY(mps_total_kernels)

/* Runs a kernel over rows x columns x members, with the axes merged and dealt to the step's in the
 * way that suits the strides. A reduction runs over the one axis along which `each` stands still.
 */
mps_status mps_sweep(mps_context *context, mps_blas_kernel *kernel, const int64_t *extent,
                     mps_blas_job job);

/* Likewise for a kernel that takes the columns of `x` and `each` a group at a time. Groups after
 * the first get a beta of 1. */
mps_status mps_sweep_basis(mps_context *context, mps_blas_kernel *kernel, mps_dtype dtype,
                           const int64_t *extent, mps_blas_job job);

/* Checks the vector that sets a call's type, and that it can be written if it is to be. */
mps_status mps_sweep_check_lead(mps_context *context, const char *name, const mps_vector *vector,
                                bool is_written);

/* Checks an input's type and extents. `source` is as in mps_vector_check_extent. */
mps_status mps_sweep_check_input(mps_context *context, const char *name, const mps_vector *vector,
                                 mps_dtype dtype, const int64_t *extent, const char *source);

/* The vector as an operand or, if it overlaps `written`, a copy of it in the workspace. */
mps_status mps_sweep_detach(mps_context *context, const mps_vector *vector, const mps_view *written,
                            mps_operand *operand);

/* The real (part 0) or imaginary (part 1) parts of a complex vector. */
mps_vector mps_vector_parts(const mps_vector *vector, int part);

/* A reduction's result, and where the kernel puts it: there, or in the workspace. */
typedef struct mps_outcome {
    const mps_vector *result;
    mps_vector computed;
} mps_outcome;

/* Checks that `result` has these extents and x's type or, with `is_real`, the matching real one.
 * `y` is a second input, or NULL. */
mps_status mps_outcome_open(mps_context *context, const mps_vector *result, const int64_t *extent,
                            bool is_real, const mps_vector *x, const mps_vector *y,
                            mps_outcome *outcome);

/* Brings the computed values to the result. */
mps_status mps_outcome_close(mps_context *context, const mps_outcome *outcome);

/* Checks a list of `count` members out of `members`, and puts it where the context computes. */
mps_status mps_send_chosen(mps_context *context, const int64_t *chosen, int64_t count,
                           int64_t members, const int32_t **list);

/* Checks that ddof leaves a positive divisor. */
mps_status mps_check_ddof(mps_context *context, int ddof, int64_t members);

#endif
