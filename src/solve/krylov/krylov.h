/* A Krylov solve is a series of rounds. Each solves op(A) d = r from d = 0 for the running systems,
 * with r scaled to about 1, and adds d to x. The true residual then says who needs another. This is
 * GMRES's restart, and for CG and BiCGSTAB it replaces a residual that has drifted. */
#ifndef MPS_SOLVE_KRYLOV_KRYLOV_H
#define MPS_SOLVE_KRYLOV_KRYLOV_H

#include "solve/krylov/methods.h"
#include "solve/krylov/watch.h"
#include "solve/systems.h"

enum {
    MPS_KRYLOV_SLOTS = 8,  /* the vectors that a step can name */
    MPS_KRYLOV_SCALARS = 6 /* that a lane carries from step to step */
};

/* One round, for one column of a task or for the columns that share one matrix. */
typedef struct mps_round {
    mps_method method;
    int64_t rows, lanes;
    mps_operand b, x, r;
    bool starts_from_b;   /* x is still zero, so r has not been computed */
    mps_operand diagonal; /* a diagonal preconditioner's inverse, if its data is set */
    bool conjugates;      /* the diagonal */
    mps_tally tally;
    mps_tolerance tolerance;
    int32_t max_iterations, restart;
} mps_round;

/* The vectors that a method needs beyond the slots, and the scalars in each lane's table. */
MPS_INLINE int64_t mps_round_basis(const mps_round *round, bool is_flexible) {
#define ROW(name, constant, has_basis)                                                             \
    if (round->method == (constant))                                                               \
        return (has_basis) ? (1 + is_flexible) * (int64_t)round->restart : 0;
    MPS_KRYLOV_METHODS(ROW)
#undef ROW
    return 0;
}

MPS_INLINE int64_t mps_round_table(const mps_round *round) {
    return mps_round_basis(round, false) * (round->restart + 9) / 2;
}

/* Hand-written for each device, around the methods' shared text. */
typedef struct mps_resident_kernels {
    /* The scratch that grows with the lanes, in scalars for each. */
    int64_t (*lane_scalars)(const mps_context *, const mps_round *, int64_t entries);
    /* Whether this schedule is likely to beat the wide one. */
    bool (*pays)(const mps_context *, const mps_round *, int64_t entries);
    /* Runs and judges all the rounds, on a layout of the pattern that it keeps in the solver. */
    mps_status (*run)(const mps_task *, const mps_round *, const mps_entries *);
} mps_resident_kernels;

#endif
