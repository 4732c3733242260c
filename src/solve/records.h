/* The arrays behind a solver's tally and its report, and the sturdier methods that amend them. */
#ifndef MPS_SOLVE_RECORDS_H
#define MPS_SOLVE_RECORDS_H

#include "solve/solver.h"

typedef struct mps_records {
    int64_t capacity; /* in systems */
    void *device, *host;
    mps_tally tally;
    /* The report's. On a host context, the first three are the tally's own. */
    double *residual;
    int32_t *status, *iterations, *methods, *pivots;
} mps_records;

MPS_BEGIN_C

/* Lays out solver->records for columns x members systems. */
mps_status mps_records_reserve(mps_solver *solver, int64_t columns, int64_t members);

/* Brings the tally to the report's arrays, and waits. */
mps_status mps_records_fetch(mps_solver *solver, int64_t systems);

void mps_records_destroy(mps_context *context, mps_records *records);

/* Tries the resorts of "auto" on the report's failures, and amends x and the report. b and x have
 * the call's own columns and members. */
mps_status mps_solver_retry(mps_solver *solver, mps_op op, const mps_vector *b, const mps_vector *x,
                            mps_solve_report *report);

/* Solves for the solver's members from `first` on, or for all of x's if it has only one. The solver
 * is prepared, and the operands are checked. Failed systems are no error here. */
mps_status mps_solve_members(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                             int64_t first, const mps_solve_options *how, bool is_stale,
                             mps_solve_report *report);

/* The same for all members, into an x of the chosen rows, which the first of these checks. */
mps_status mps_solve_check_rows(const mps_solver *solver, const mps_solve_options *how);
mps_status mps_solve_rows(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                          mps_solve_options how, bool is_stale, mps_solve_report *report);

MPS_END_C

static inline bool mps_member_has_failed(int32_t status) {
    return status >= MPS_MEMBER_ITERATION_LIMIT && status != MPS_MEMBER_SKIPPED;
}

#endif
