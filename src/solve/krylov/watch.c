/* Calls a solver's monitor. */
#include "solve/krylov/watch.h"
#include "solve/records.h"
#include <omp.h>
#include <sched.h>

bool mps_krylov_proceed(const mps_task *task, int64_t iterations) {
    mps_solver *solver = task->solver;
    const mps_monitor monitor = solver->options.monitor;
    if (!monitor.proceed || solver->is_cancelled)
        return !solver->is_cancelled;
    if (omp_get_wtime() - solver->monitored_at < monitor.interval)
        return true;
    const mps_records *records = solver->records;
    mps_progress progress = {.iterations = iterations,
                             .systems = records->iterations - records->status};
    for (int64_t system = 0; system < progress.systems; system++)
        progress.unfinished +=
            __atomic_load_n(&records->status[system], __ATOMIC_RELAXED) == MPS_RUNNING;
    solver->is_cancelled = !monitor.proceed(monitor.state, &progress);
    solver->monitored_at = omp_get_wtime();
    return !solver->is_cancelled;
}

void mps_watch_look(mps_watch *watch, int64_t iterations) {
    if (!mps_krylov_proceed(watch->task, iterations))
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
