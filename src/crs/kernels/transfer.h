/* Kernels that move values between a caller's array and a matrix where no plain copy does. */
#ifndef MPS_CRS_KERNELS_TRANSFER_H
#define MPS_CRS_KERNELS_TRANSFER_H

#include "crs/crs.h"
#include "crs/halves.h"
#include "exec/step.h"
#include "mpvector/vector.h"

/* Sums of inputs, and the slots that they go to. Arrays lie where the context computes. */
typedef struct mps_scatter {
    int64_t count;
    mps_sources sources;    /* of the given entries */
    const mps_pair *pairs;  /* the given entries of each sum; without them, sum k is entry k */
    const int32_t *targets; /* the slot of each sum; without them, sum k goes to slot k */
    bool adds;
} mps_scatter;

typedef struct mps_transfer {
    mps_values values;
    mps_operand array;   /* a row for each input or entry */
    int64_t first;       /* the entry that `read` starts at */
    mps_scatter scatter; /* `read` uses the count alone */

    /* For the check of the symmetric forms. */
    bool is_triangle; /* whether an absent entry equals its mirror, or else is zero */
    mps_csr given, full;
    const mps_pair *full_pairs;
    int64_t *mismatch; /* lowered to slot * members + member where a pair disagrees */
} mps_transfer;

typedef mps_status mps_transfer_kernel(mps_context *, mps_lanes, const mps_transfer *);

typedef struct mps_transfer_kernels {
    mps_transfer_kernel *read;          /* over entries */
    mps_transfer_kernel *write;         /* over sums */
    mps_transfer_kernel *check_mirrors; /* over slots */
} mps_transfer_kernels;

MPS_BEGIN_C

/* Checks a caller's values (inputs, members), scatters them and raises the version. */
mps_status mps_crs_scatter(mps_crs *matrix, const mps_scatter *scatter, int64_t inputs,
                           const mps_view *values);

/* Fills a vector of the matrix's type and members with the slots from `first` on. */
mps_status mps_crs_read_slots(const mps_crs *matrix, int64_t first, const mps_vector *slots);

MPS_END_C

#endif
