/* Passes the monitor's answer among the threads of a resident launch. */
#include "solve/krylov/watch.h"
#include <sched.h>

void mps_watch_look(mps_watch *watch, int64_t iterations) {
    if (!mps_task_proceed(watch->task, iterations))
        __atomic_store_n(&watch->has_cancelled, true, __ATOMIC_RELAXED);
}

void mps_watch_enter(mps_watch *watch) {
    __atomic_fetch_add(&watch->busy, 1, __ATOMIC_RELAXED);
}

void mps_watch_leave(mps_watch *watch, bool is_caller) {
    __atomic_fetch_sub(&watch->busy, 1, __ATOMIC_RELAXED);
    if (!is_caller || !watch->task->solver->options.monitor.proceed)
        return;
    while (__atomic_load_n(&watch->busy, __ATOMIC_RELAXED) > 0) {
        mps_watch_look(watch, 0);
        sched_yield();
    }
}
