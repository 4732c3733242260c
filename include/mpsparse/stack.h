/* An ensemble from separate matrices, whose patterns may differ. */
#ifndef MPSPARSE_STACK_H
#define MPSPARSE_STACK_H

#include <mpsparse/crs.h>

/* One matrix in host memory. Its inputs may come in any order, and duplicates are summed. */
typedef struct mps_host_matrix {
    mps_pattern pattern;
    mps_dtype dtype;    /* any scalar type */
    const void *values; /* one an input, contiguous */
} mps_host_matrix;

/* Copies `count` matrices of one shape into an ensemble on the union of their patterns. A member is
 * zero where it has no entry, and stored zeros stay in the pattern. The ensemble's input order is
 * its entry order.
 *
 * NULL options mean general doubles. Values convert to the options' type, but never by dropping an
 * imaginary part. The symmetric and Hermitian forms take full matrices, which they check, or the
 * same triangle of each. A member whose index arrays equal those of the one before is not sorted
 * again. */
MPS_API mps_status mps_crs_stack(mps_context *context, const mps_host_matrix *members,
                                 int64_t count, const mps_crs_options *options, mps_crs **matrix);

#endif
