/* Kernels that move values between a caller's array and a matrix where no plain copy does. */
#ifndef MPS_CRS_KERNELS_TRANSFER_H
#define MPS_CRS_KERNELS_TRANSFER_H

#include "crs/crs.h"
#include "crs/halves.h"
#include "mpvector/vector.h"

typedef struct mps_transfer {
    mps_values values;
    mps_operand array;   /* a row for each input or entry */
    mps_sources sources; /* of the entries of `given` */

    /* For the symmetric forms. */
    const mps_pair *pairs; /* in `given` */
    bool is_triangle;      /* whether an absent entry equals its mirror, or else is zero */
    mps_csr given, full;
    const mps_pair *full_pairs;
    int64_t *mismatch; /* lowered to slot * members + member where a pair disagrees */
} mps_transfer;

typedef mps_status mps_transfer_kernel(mps_context *, mps_lanes, const mps_transfer *);

typedef struct mps_transfer_kernels {
    mps_transfer_kernel *read;          /* over entries */
    mps_transfer_kernel *write;         /* over slots */
    mps_transfer_kernel *check_mirrors; /* over slots */
} mps_transfer_kernels;

#endif
