/* A cast gives each member of a mixture its style, and so says how its solve must end. */
#ifndef MPS_TESTS_SOLVE_LU_CASTS_H
#define MPS_TESTS_SOLVE_LU_CASTS_H

#include "solve/lu_trials.h"

enum {
    MOST_MEMBERS = 150
};

typedef struct cast {
    int styles[MOST_MEMBERS];
    double rests[MOST_MEMBERS];
} cast;

/* Each style has zeros where the others have pivots. Every third member has style 1. */
cast thirds(void);

ensemble ensemble_from(cast *who, mps_dtype dtype, int64_t rows, int64_t members, int64_t extras);

/* Replaces `*got` by a solve for random right-hand sides, and checks every member of it. */
void solve_and_check(const cast *who, mps_solver *solver, const ensemble *model, int64_t columns,
                     mps_solve_options options, answer *got);

#endif
