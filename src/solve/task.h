/* A task is the systems of one solve as a method gets them, and the judgement of its answers. */
#ifndef MPS_SOLVE_TASK_H
#define MPS_SOLVE_TASK_H

#include "exec/step.h"
#include "mpvector/vector.h"
#include <mpsparse/solver.h>

/* Besides an mps_member_status, which is final, a system's status can be one of these. */
enum {
    MPS_RUNNING = 15, /* the method is to work on it */
    /* Added to MPS_RUNNING or to a failure: judge x, and keep that status only if it is no answer.
     */
    MPS_UNJUDGED = 16
};

MPS_INLINE double mps_default_rtol(bool is_double) {
    return is_double ? 1e-8 : 1e-4;
}

/* What is known of each system, at [column * pitch + member], where the context computes. */
typedef struct mps_tally {
    int64_t pitch;
    int32_t *status, *iterations;
    double *residual;       /* |r| / |b| at the last judgement; infinite before the first */
    double *b_size;         /* the largest |b_i| */
    double *x_size;         /* the largest |x_i| at the last judgement */
    double *r_size;         /* the scale of the residual that is to be reduced next ... */
    double *reduction;      /* ... and the factor to aim for */
    double *backward_error; /* |r| over | |A||x| + |b| |, or with rows scaled if that is larger */
} mps_tally;

/* b and x are rows x columns x members, with the members of the matrix, innermost, and do not
 * overlap. (The members of a call that broadcasts one matrix have become columns.) A method leaves
 * alone the x of systems that are not running. */
typedef struct mps_task {
    mps_solver *solver;
    mps_op op;     /* NONE, TRANSPOSE or, for a complex type, ADJOINT */
    int64_t first; /* the solver's member that is member 0 here */
    mps_vector b, x;
    bool has_guess; /* else x is zero */
    bool is_stale;  /* the caller kept a refresh that may be of older values */
    mps_tally tally;
    int32_t *seen;   /* on the host, the statuses at the last poll, with the same pitch */
    int32_t *pivots; /* likewise, the mps_pivots for the report; they start as shared */
} mps_task;

MPS_BEGIN_C

/* A vector in the workspace, shaped as the task's x. */
mps_status mps_task_take_vector(const mps_task *task, mps_vector *v);

/* Some columns and members of a task. */
mps_task mps_task_part(const mps_task *task, int64_t column, int64_t columns, int64_t member,
                       int64_t members);

/* Judges x by its true residual, for the systems that are running or unjudged, in one pass over
 * their matrices and without waiting. Each becomes solved, not finite, singular (stalled at the
 * level of rounding, far from an answer) or what it was. A running one that is no answer becomes
 * `otherwise`: MPS_RUNNING, if the method has more to try, or a failure.
 *
 * Close to the rounding limit, a running system goes on while each judgement finds its residual
 * halved. `residual`, if not NULL, has the shape of x with members innermost, and gets r for the
 * systems that were judged. */
mps_status mps_task_judge(const mps_task *task, int32_t otherwise, const mps_vector *residual);

/* Waits for the device, brings `seen` up to date, and counts the running systems. */
mps_status mps_task_poll(const mps_task *task, int64_t *running);

/* Tells the monitor, if there is one and its interval has passed, and returns whether to go on. */
bool mps_task_proceed(const mps_task *task, int64_t iterations);

MPS_END_C

static inline int64_t mps_task_columns(const mps_task *task) {
    return task->x.view.extent[MPS_COLUMNS];
}

static inline int64_t mps_task_members(const mps_task *task) {
    return task->x.view.extent[MPS_MEMBERS];
}

#endif
