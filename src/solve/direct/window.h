/* A cohort's members go through LU a window at a time. The window is checked as one, and within it
 * a batch at a time is factored and solved. On the host, a batch's factors are then used from a
 * core's own cache, and the check finds the window's matrices in the shared one. */
#ifndef MPS_SOLVE_DIRECT_WINDOW_H
#define MPS_SOLVE_DIRECT_WINDOW_H

#include "solve/direct/lu.h"

typedef struct mps_lu_windows {
    mps_lu *lu;
    mps_lu_cohort *cohort;
    int home;            /* the cohort's number */
    int64_t size, batch; /* in members, and whole tiles of the factors */
    void *scratch;       /* for a batch's factors, if they are not kept */
} mps_lu_windows;

/* Settles the running systems of the cohort's members [first, end), where `first` begins a tile.
 * Kept factors are made for the others too: a later solve may ask for those of these values. */
mps_status mps_lu_run_windows(const mps_lu_windows *windows, const mps_task *task, int64_t first,
                              int64_t end);

#endif
