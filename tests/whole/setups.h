/* Every method, preconditioner and schedule, for tests that hold them all to one promise. */
#ifndef MPS_TESTS_WHOLE_SETUPS_H
#define MPS_TESTS_WHOLE_SETUPS_H

#include "solve/problems.h"

typedef struct setup {
    const char *name;
    mps_solver_options options;
    mps_crs_options storage;
} setup;

/* Each suits Hermitian definite members. */
extern const setup setups[];
extern const int setup_count;

#endif
