/* The inside of the LU method. A member is answered by the first of these that passes the check:
 *
 *   cohort 0    all members, under the representative's pivots
 *   cohort c    those that failed so far, under the pivots of one of them
 *   loners      one by one on the host, each under its own pivots
 *
 * Who ended where is remembered, with the factors, until the values change. The plans stay. */
#ifndef MPS_SOLVE_DIRECT_LU_H
#define MPS_SOLVE_DIRECT_LU_H

#include "exec/crew.h"
#include "solve/direct/analysis.h"
#include "solve/direct/kernels/members.h"
#include "solve/solver.h"

enum {
    LU_COHORTS = 8,
    /* A member's home is a cohort or one of these. */
    LU_HOMELESS = LU_COHORTS,
    LU_LONER,
    /* The status of a system that waits for other pivots. */
    LU_PARKED = MPS_MEMBER_BREAKDOWN
};

typedef struct mps_lu_cohort {
    mps_lu_plan *plan;
    mps_lu_factors factors; /* of no members while the cohort is empty; no data unless kept */
    int64_t factored;       /* the leading members whose kept factors are made */
    int32_t *members;       /* in order, on the host; NULL in cohort 0 */
    mps_room kept, list, device_list;
} mps_lu_cohort;

typedef struct mps_lu {
    mps_solver *solver;
    mps_pivoting *pivoting;
    mps_lu_cohort cohorts[LU_COHORTS];
    uint8_t *homes;      /* one a member */
    int64_t moved;       /* members whose home is not cohort 0 */
    mps_pivoted *loners; /* one a member, made on first use */
    mps_crew crew;
    bool keeps_loners;
    int64_t tried;  /* systems in the last solve; one with a zero b says nothing of its factors */
    bool is_proven; /* cohort 0 has solved these values unaided, for mps_solver_correct */
    mps_log_determinant *determinants; /* one a member, while a solve is to record them */
} mps_lu;

/* x = op(A)^-1 b, or x += that, for the running systems of a task. */
typedef struct mps_lu_inverse {
    mps_status (*apply)(void *state, const mps_task *task, const mps_vector *b, bool adds);
    void *state;
    bool is_last_resort;
} mps_lu_inverse;

/* Solves the running systems, checks their backward errors and refines them. Those that still fail
 * are parked or, by the last resort, given their verdicts. It leaves `seen` up to date. */
mps_status mps_lu_settle(mps_lu *lu, const mps_task *task, mps_lu_inverse inverse);

/* Settles the running systems of a cohort's members, making the factors that it lacks. */
mps_status mps_lu_run_cohort(mps_lu *lu, const mps_task *task, mps_lu_cohort *cohort);

/* Lays out the factors of so many members, and keeps room for them all if the options and the
 * memory allow. */
mps_status mps_lu_house_cohort(mps_lu *lu, mps_lu_cohort *cohort, int64_t members);

/* Makes any kept factors that the cohort's members before `end` still lack. */
mps_status mps_lu_factor_until(const mps_lu *lu, mps_lu_cohort *cohort, int64_t end);

/* Settles the running systems, which are those of loners. */
mps_status mps_lu_run_loners(mps_lu *lu, const mps_task *task);
void mps_lu_free_loners(mps_lu *lu);

/* The bytes that factors may take: in all, and beside those that are kept. */
double mps_lu_available_bytes(const mps_solver *solver);
double mps_lu_spare_bytes(const mps_lu *lu);

/* Sends the statuses in `seen` to where the context computes. */
mps_status mps_lu_send_statuses(const mps_task *task);

/* Applies factors as a preconditioner. */
mps_status mps_lu_precondition(const mps_lu_factors *factors, const mps_application *application);

MPS_KERNEL_FAMILY(mps_lu_member_kernels)

/* The status on the host of one system, by the solver's number for its member. */
static inline int32_t *mps_lu_seen(const mps_task *task, int64_t column, int64_t member) {
    return task->seen + column * task->tally.pitch + (member - task->first);
}

/* Whether any of a member's systems has this status. */
static inline bool mps_lu_has_status(const mps_task *task, int64_t member, int32_t status) {
    for (int64_t column = 0; column < mps_task_columns(task); column++)
        if (*mps_lu_seen(task, column, member) == status)
            return true;
    return false;
}

/* Changes one status to another in all of a member's systems, and says whether any had it. */
static inline bool mps_lu_change_status(const mps_task *task, int64_t member, int32_t from,
                                        int32_t to) {
    bool changed = false;
    for (int64_t column = 0; column < mps_task_columns(task); column++)
        if (*mps_lu_seen(task, column, member) == from) {
            *mps_lu_seen(task, column, member) = to;
            changed = true;
        }
    return changed;
}

/* The part of a task with all columns of the solver's members [first, end). */
static inline mps_task mps_lu_task_between(const mps_task *task, int64_t first, int64_t end) {
    first = mps_max(first, task->first);
    end = mps_min(end, task->first + mps_task_members(task));
    return mps_task_part(task, 0, mps_task_columns(task), first - task->first, end - first);
}

#endif
