/* LU's work on members one at a time: sorting out their answers, reading their pivots, and moving
 * them to and from KLU. */
#ifndef MPS_SOLVE_DIRECT_KERNELS_MEMBERS_H
#define MPS_SOLVE_DIRECT_KERNELS_MEMBERS_H

#include "exec/lanes.h"
#include "solve/direct/factors.h"
#include "solve/task.h"

/* Over columns. Of the systems that were running before a judgement, one with a backward error up
 * to `good` keeps a solved status, and one from a rounding up to `curable` runs on. The others
 * become `otherwise`, unless that is MPS_RUNNING, which leaves them with their verdicts. */
typedef struct mps_lu_triage {
    mps_tally tally;
    const int32_t *before; /* the statuses, with the tally's pitch */
    double good, curable;
    int32_t otherwise;
} mps_lu_triage;

/* Over one row, with results for each of the factors' members. */
typedef struct mps_lu_pivot_job {
    mps_lu_factors factors;
    int64_t rows, slots;
    int sign;
    mps_log_determinant *determinants;
    int32_t *faults; /* set where 1 / pivot is not finite; this one runs over all rows */
} mps_lu_pivot_job;

/* Over the items of a member: entries, or columns x rows. `packed` is [listed member][item], in
 * double precision. */
typedef struct mps_lu_move {
    const int32_t *list;
    int64_t origin; /* added to the list's members for the vector */
    int64_t items, rows;
    double *packed;
    mps_values values;
    mps_operand vector;
    bool adds;
    mps_tally tally; /* only running systems are written */
} mps_lu_move;

typedef struct mps_lu_member_kernels {
    mps_status (*triage)(mps_context *, mps_lanes, const mps_lu_triage *);
    mps_status (*determinants)(mps_context *, mps_lanes, const mps_lu_pivot_job *);
    mps_status (*find_bad_pivots)(mps_context *, mps_lanes, const mps_lu_pivot_job *);
    mps_status (*pack_values)(mps_context *, mps_lanes, const mps_lu_move *);
    mps_status (*pack_vector)(mps_context *, mps_lanes, const mps_lu_move *);
    mps_status (*unpack_vector)(mps_context *, mps_lanes, const mps_lu_move *);
} mps_lu_member_kernels;

#endif
