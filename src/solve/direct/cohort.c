/* Takes the members that share a plan through LU: finds room for their factors, and shares their
 * windows among the host's threads. */
#include "exec/launch.h"
#include "solve/direct/window.h"
#include <math.h>

enum {
    /* A host thread's part of a batch has about this much in factors, and at least one tile. More
     * would leave its cache; less would spend the time on starting loops. */
    THREAD_BYTES = 512 << 10,
    /* Threads meet, and the monitor is asked, once each has made about so much in factors. Less
     * lets a cancellation through sooner, and more wastes less time in waiting. */
    STINT_BYTES = 16 << 20,
    /* Asking the monitor counts every system, so a cohort asks at most so often. */
    MOST_LOOKS = 1000
};

/* A GPU refuses what it cannot hold, but the host promises more than it has. */
double mps_lu_available_bytes(const mps_solver *solver) {
    if (solver->options.factor_bytes > 0)
        return (double)solver->options.factor_bytes;
    return mps_on_gpu(solver->context) ? INFINITY : mps_host_memory_bytes() / 2;
}

double mps_lu_spare_bytes(const mps_lu *lu) {
    double bytes = mps_lu_available_bytes(lu->solver);
    for (int c = 0; c < LU_COHORTS; c++)
        bytes -= (double)lu->cohorts[c].kept.bytes;
    return bytes;
}

static int64_t bytes_of(const mps_lu_factors *factors, int64_t members) {
    return mps_round_up(members, factors->width) * mps_lu_member_bytes(factors);
}

static mps_status refuse(const mps_lu_factors *factors) {
    return MPS_FAIL(factors->context, MPS_ERROR_MEMORY,
                    "LU fills in to %" PRId64 " entries a member, and its factors need at least "
                    "%" PRId64 " bytes, which is more memory than is available; " MPS_LU_ADVICE,
                    factors->plan->slots, bytes_of(factors, 1));
}

mps_status mps_lu_house_cohort(mps_lu *lu, mps_lu_cohort *cohort, int64_t members) {
    const mps_solver *solver = lu->solver;
    mps_lu_factors *factors = &cohort->factors;
    *factors = mps_lu_factors_describe(cohort->plan, solver->dtype, members);
    cohort->factored = 0;
    if ((double)bytes_of(factors, 1) > mps_lu_available_bytes(solver))
        factors->width = 1;
    if ((double)bytes_of(factors, 1) > mps_lu_available_bytes(solver))
        return refuse(factors);
    const int64_t bytes = bytes_of(factors, members);
    if (solver->options.discard_factors ||
        (double)(bytes - cohort->kept.bytes) > mps_lu_spare_bytes(lu))
        return MPS_SUCCESS;
    /* Factors that find no room are made again in each solve. */
    if (mps_room_reserve(solver->context, "LU factors", MPS_SPACE_DEFAULT, bytes, &cohort->kept) ==
        MPS_SUCCESS)
        factors->data = cohort->kept.data;
    return MPS_SUCCESS;
}

/* The members whose vectors, and any factors that are not kept, fit the budgets. */
static int64_t batch_members(const mps_task *task, const mps_lu_factors *factors) {
    const mps_solver *solver = task->solver;
    const int64_t tile = mps_max(bytes_of(factors, 1), 1);
    const int64_t vector = factors->width * mps_max(solver->rows, 1) * mps_task_columns(task) *
                           (int64_t)mps_dtype_size(solver->dtype);
    int64_t tiles = solver->options.workspace_bytes / (2 * vector + (factors->data ? 0 : tile));
    if (!factors->data && (double)(tiles * tile) > mps_lu_available_bytes(solver))
        tiles = (int64_t)mps_lu_available_bytes(solver) / tile;
    if (!mps_on_gpu(solver->context))
        tiles = mps_min(tiles, solver->context->threads * mps_max(THREAD_BYTES / tile, 1));
    return mps_max(tiles, 1) * factors->width;
}

/* The check runs fastest on whole tiles of the matrix. */
static int64_t window_members(const mps_solver *solver, int64_t batch, int threads) {
    const int64_t tile = MPS_TILE_BYTES / (int64_t)mps_dtype_size(solver->dtype);
    if (mps_on_gpu(solver->context))
        return batch;
    return mps_round_up(mps_max(batch, threads * tile), tile);
}

mps_status mps_lu_factor_until(const mps_lu *lu, mps_lu_cohort *cohort, int64_t end) {
    end = mps_lu_tile_end(&cohort->factors, end);
    if (!cohort->factors.data || cohort->factored >= end)
        return MPS_SUCCESS;
    const mps_lu_factors part =
        mps_lu_factors_part(&cohort->factors, cohort->factored, end - cohort->factored);
    MPS_TRY(mps_lu_factor(&part, lu->solver->matrix));
    cohort->factored = end;
    return MPS_SUCCESS;
}

/* Takes room for a batch's factors, and halves the batch until there is some. */
static mps_status take_scratch(const mps_lu_factors *factors, int64_t *size, void **scratch) {
    while (mps_workspace_take(factors->context, MPS_SPACE_DEFAULT, bytes_of(factors, *size), 1,
                              scratch) != MPS_SUCCESS) {
        if (*size <= factors->width)
            return refuse(factors);
        *size = mps_round_up(*size / 2, factors->width);
    }
    return MPS_SUCCESS;
}

/* The threads that are to take windows of their own. With only a few tiles in a batch, it is better
 * that they all share each kernel, down to its rows. */
static int count_hands(const mps_lu_factors *factors, int64_t members, int64_t batch) {
    const mps_context *context = factors->context;
    const int64_t tiles = batch / factors->width;
    if (mps_on_gpu(context) || 2 * tiles <= context->threads)
        return 1;
    return (int)mps_min(tiles, mps_host_parts(context, bytes_of(factors, members)));
}

/* The members that go through between two looks at the monitor. */
static int64_t stint_members(const mps_lu_windows *windows, int hands) {
    const mps_lu_factors *factors = &windows->cohort->factors;
    const int64_t bytes = mps_min(STINT_BYTES, windows->lu->solver->options.workspace_bytes);
    const int64_t each = mps_max(bytes / mps_max(bytes_of(factors, windows->size), 1), 1);
    return mps_round_up(mps_max(factors->members / MOST_LOOKS, 1), hands * each * windows->size);
}

typedef struct stint {
    mps_lu_windows windows;
    const mps_task *task;
    int64_t first, end;
} stint;

/* A thread works through copies of the solver and the cohort that name its own context. */
static mps_status run_share(mps_context *hand, const void *args, int part, int parts) {
    const stint *all = args;
    mps_solver solver = *all->task->solver;
    mps_task task = *all->task;
    mps_lu_cohort cohort = *all->windows.cohort;
    mps_lu_windows windows = all->windows;
    const int64_t width = cohort.factors.width, tiles = mps_ceil_div(all->end - all->first, width);
    const int64_t first = all->first + width * mps_part_begin(tiles, parts, part);
    const int64_t end = all->first + width * mps_part_begin(tiles, parts, part + 1);
    solver.context = cohort.factors.context = hand;
    cohort.factored = mps_max(cohort.factored, first);
    task.solver = &solver;
    windows.cohort = &cohort;
    if (windows.scratch)
        windows.scratch = (char *)windows.scratch + part * bytes_of(&cohort.factors, windows.batch);
    return mps_lu_run_windows(&windows, &task, first, mps_min(end, all->end));
}

/* Whatever is made on first use is made before the threads part. */
static mps_status run_shared(mps_lu *lu, const stint *job, int hands) {
    mps_lu_cohort *cohort = job->windows.cohort;
    mps_rows rows;
    MPS_TRY(mps_solver_rows(lu->solver, job->task->op, &rows));
    MPS_TRY(mps_lu_plan_prepare(cohort->plan, job->task->op != MPS_OP_NONE));
    MPS_TRY(mps_lu_factor_until(lu, cohort, job->first));
    MPS_TRY(mps_crew_launch(lu->solver->context, &lu->crew, "lu_windows", hands, run_share, job));
    if (cohort->factors.data)
        cohort->factored = mps_max(cohort->factored, mps_lu_tile_end(&cohort->factors, job->end));
    return MPS_SUCCESS;
}

mps_status mps_lu_run_cohort(mps_lu *lu, const mps_task *task, mps_lu_cohort *cohort) {
    const mps_lu_factors *factors = &cohort->factors;
    const int64_t width = factors->width;
    const int64_t first = cohort->members ? 0 : task->first / width * width;
    const int64_t end = cohort->members ? factors->members : task->first + mps_task_members(task);
    stint job = {{.lu = lu, .cohort = cohort, .home = (int)(cohort - lu->cohorts)}, task, first, 0};
    int64_t batch = mps_min(batch_members(task, factors), mps_round_up(end - first, width));
    if (!factors->data)
        MPS_TRY(take_scratch(factors, &batch, &job.windows.scratch));
    const int hands = count_hands(factors, end - first, batch);
    job.windows.batch = batch / width / hands * width;
    job.windows.size =
        window_members(lu->solver, job.windows.batch, hands > 1 ? 1 : lu->solver->context->threads);
    for (; job.first < end && mps_task_proceed(task, 0); job.first = job.end) {
        job.end = mps_min(job.first + stint_members(&job.windows, hands), end);
        MPS_TRY(hands > 1 ? run_shared(lu, &job, hands)
                          : mps_lu_run_windows(&job.windows, task, job.first, job.end));
    }
    return MPS_SUCCESS;
}
