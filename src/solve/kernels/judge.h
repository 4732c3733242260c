/* The kernels that open, judge and close a solve, whatever its method. */
#ifndef MPS_SOLVE_KERNELS_JUDGE_H
#define MPS_SOLVE_KERNELS_JUDGE_H

#include "exec/lanes.h"
#include "solve/systems.h"

/* Unused fields are zeroed. */
typedef struct mps_judge_job {
    mps_operand b, x, r;
    mps_tally tally;
    mps_tolerance tolerance;
    mps_entries a;         /* without rows, r already holds op(A) x, and these serve instead: */
    mps_operand sizes;     /* |op(A)||x|, if it is known */
    mps_operand scales[2]; /* the larger in magnitude stands for a row's largest entry */
    int32_t otherwise;
    bool has_guess;
    const uint8_t *active;  /* one a member */
    const int32_t *faults;  /* one a member, or only one if a.is_shared */
    const int32_t *targets; /* [column][member], with the tally's pitch */
} mps_judge_job;

typedef mps_status mps_judge_kernel(mps_context *, mps_step, const mps_judge_job *);

/* Over the chosen rows. Skipped systems are left alone. */
typedef struct mps_pick_job {
    mps_operand whole, chosen;
    const int64_t *rows;
    int64_t columns;
    mps_tally tally;
} mps_pick_job;

/* What "auto" asks of each member, as bits in tally.status. */
enum {
    MPS_TRAIT_NOT_HERMITIAN = 1,
    MPS_TRAIT_POSITIVE_DIAGONAL = 2, /* somewhere, like the next two */
    MPS_TRAIT_NEGATIVE_DIAGONAL = 4,
    MPS_TRAIT_ZERO_DIAGONAL = 8,
    MPS_TRAITS = 4
};

typedef struct mps_judge_kernels {
    mps_judge_kernel *open;    /* starts the tally, and zeroes x unless it holds a guess */
    mps_judge_kernel *measure; /* x_size */
    mps_judge_kernel *judge;
    mps_judge_kernel *settle;  /* x = NaN for failures, else 0 where b is 0 */
    mps_judge_kernel *scatter; /* member targets[m] of x = member m of r, unless that is -1 */
    mps_judge_kernel *survey;  /* the traits */
    mps_status (*pick_rows)(mps_context *, mps_lanes, const mps_pick_job *);
} mps_judge_kernels;

#endif
