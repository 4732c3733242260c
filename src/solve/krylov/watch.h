/* How the host's resident threads hear of the monitor's answer. */
#ifndef MPS_SOLVE_KRYLOV_WATCH_H
#define MPS_SOLVE_KRYLOV_WATCH_H

#include "solve/solver.h"

/* Shared by the threads of one launch. Only the caller's own thread calls the monitor. */
typedef struct mps_watch {
    const mps_task *task;
    int busy; /* threads that may still be iterating */
    bool has_cancelled;
} mps_watch;

MPS_BEGIN_C

/* For the caller's thread: mps_task_proceed, which also passes a cancellation on to the others. */
void mps_watch_look(mps_watch *watch, int64_t iterations);

/* Around a thread's work. The caller's thread then goes on looking until the others are done. */
void mps_watch_enter(mps_watch *watch);
void mps_watch_leave(mps_watch *watch, bool is_caller);

MPS_END_C

static inline bool mps_watch_has_cancelled(const mps_watch *watch) {
    return __atomic_load_n(&watch->has_cancelled, __ATOMIC_RELAXED);
}

#endif
