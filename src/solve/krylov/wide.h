/* The wide schedule: each step is a launch over all rows, and the scalars stay on the device. */
#ifndef MPS_SOLVE_KRYLOV_WIDE_H
#define MPS_SOLVE_KRYLOV_WIDE_H

#include "solve/krylov/krylov.h"

enum {
    MPS_WIDE_SPANS = 8
};

/* What a step's kernel gets. Vectors are gapless [row][lane] arrays. */
typedef struct mps_wide_job {
    mps_round round;
    void *slots[MPS_KRYLOV_SLOTS];
    void *scalars;   /* [scalar][lane], followed by the table */
    bool is_general; /* the preconditioner is a call of its own, and not a diagonal */
    int32_t iteration, index;
} mps_wide_job;

typedef struct mps_span {
    int64_t first, count;
} mps_span;

typedef struct mps_wide {
    mps_context *context;
    const mps_task *task;
    const mps_round *round;
    mps_part precond;
    mps_step shape;
    mps_wide_job job;
    char *vectors; /* the slots' own, then the basis */
    int64_t vector_bytes;
    int64_t iterations; /* of all rounds */
    int spans;
    mps_span span[MPS_WIDE_SPANS]; /* cover the lanes that were running at the last poll */
    mps_status status;             /* of the first failure: drivers only say whether to go on */
} mps_wide;

typedef enum mps_wide_phase {
    MPS_WIDE_START,
    MPS_WIDE_ITERATE,
    MPS_WIDE_FINISH
} mps_wide_phase;

/* Each returns whether to go on. */
typedef struct mps_wide_kernels {
    bool (*load)(mps_wide *wide);
    bool (*drive)(mps_wide *wide, mps_wide_phase phase); /* the round's method */
    bool (*store)(mps_wide *wide);
} mps_wide_kernels;

MPS_BEGIN_C

/* The scalars of scratch that each lane needs. */
int64_t mps_wide_scalars(const mps_round *round, mps_part precond);

/* Takes that scratch from the workspace. `round` is read anew by each run. */
mps_status mps_wide_open(const mps_task *task, const mps_round *round, mps_part precond,
                         mps_wide *wide);

mps_status mps_wide_run(mps_wide *wide);

/* Slot `to` = op(A), or else the preconditioner, times slot `from`, on the running spans. */
bool mps_wide_apply(mps_wide *wide, bool is_product, int from, int to);

MPS_END_C

#endif
