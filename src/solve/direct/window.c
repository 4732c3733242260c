/* Takes a stretch of a cohort through LU, window by window. See window.h. */
#include "solve/direct/window.h"
#include "exec/copy.h"

enum {
    /* Rows that are a multiple of this apart crowd into a few sets of a cache. */
    CROWDED_GAP = 1024,
    /* Rows this short, if they are several times as far apart, miss the TLB on every visit. */
    SHORT_ROW = 512,
    SCATTERED_RATIO = 8
};

/* The cohort's members [first, end). */
typedef struct window {
    mps_lu_windows all;
    int64_t first, end;
    int64_t in_scratch; /* the first member of the batch that is there, or -1 */
} window;

static int64_t member_at(const mps_lu_cohort *cohort, int64_t place) {
    return cohort->members ? cohort->members[place] : place;
}

/* Records the determinants of a batch's members that live in this cohort. */
static mps_status record_determinants(const mps_lu_windows *all, int64_t first,
                                      const mps_lu_factors *batch) {
    const mps_lu *lu = all->lu;
    const mps_lu_cohort *cohort = all->cohort;
    mps_context *context = batch->context;
    const mps_lu_plan *plan = cohort->plan;
    mps_lu_pivot_job job = {*batch, plan->shape.rows, plan->slots, plan->sign, NULL, NULL};
    mps_log_determinant *found = NULL;
    MPS_TRY(MPS_TAKE(context, context->space, batch->members, &job.determinants));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, batch->members, &found));
    MPS_TRY(mps_lu_member_kernels_for(context, batch->dtype)
                ->determinants(context, (mps_lanes){1, batch->members, 0}, &job));
    MPS_TRY(mps_memory_copy(context, found, MPS_SPACE_HOST, job.determinants, context->space,
                            (size_t)batch->members * sizeof *found));
    for (int64_t k = 0; k < batch->members; k++)
        if (lu->homes[member_at(cohort, first + k)] == all->home)
            lu->determinants[member_at(cohort, first + k)] = found[k];
    return MPS_SUCCESS;
}

static bool is_idle(const mps_task *task) {
    for (int64_t member = task->first; member < task->first + mps_task_members(task); member++)
        if (mps_lu_has_status(task, member, MPS_RUNNING))
            return false;
    return true;
}

static mps_task task_of(const mps_task *task, const mps_lu_cohort *cohort, int64_t first,
                        int64_t end) {
    return mps_lu_task_between(task, member_at(cohort, first), member_at(cohort, end - 1) + 1);
}

static mps_status solve_batch(window *w, int64_t first, int64_t end, const mps_task *task,
                              const mps_lu_systems *systems) {
    mps_lu_factors batch = mps_lu_factors_part(&w->all.cohort->factors, first, end - first);
    const mps_task part = task_of(task, w->all.cohort, first, end);
    if (is_idle(&part))
        return MPS_SUCCESS;
    batch.is_cached = !batch.data || w->all.cohort->factored < end;
    if (batch.data) {
        MPS_TRY(mps_lu_factor_until(w->all.lu, w->all.cohort, end));
    } else {
        batch.data = w->all.scratch;
        if (w->in_scratch != first)
            MPS_TRY(mps_lu_factor(&batch, task->solver->matrix));
        w->in_scratch = first;
    }
    if (w->all.lu->determinants)
        MPS_TRY(record_determinants(&w->all, first, &batch));
    return mps_lu_substitute_for(&batch, systems);
}

static mps_status solve_window(void *state, const mps_task *task, const mps_vector *b, bool adds) {
    window *w = state;
    const mps_lu_systems systems = {task->op,           task->first,      b, &task->x, adds,
                                    task->tally.status, task->tally.pitch};
    for (int64_t first = w->first; first < w->end; first += w->all.batch)
        MPS_TRY(MPS_IN_WORKSPACE(
            task->solver->context,
            solve_batch(w, first, mps_min(first + w->all.batch, w->end), task, &systems)));
    return MPS_SUCCESS;
}

/* A window's rows of b and x lie a whole ensemble apart, which may not suit the host's caches. */
static bool wants_compact_copies(const window *w, const mps_task *task, int64_t members) {
    const mps_context *context = task->solver->context;
    const int64_t size = (int64_t)mps_dtype_size(task->solver->dtype);
    const int64_t gap = task->x.view.stride[MPS_ROWS] * size, row = members * size;
    if (mps_on_gpu(context) || w->all.cohort->members || members == mps_task_members(task))
        return false;
    return gap % CROWDED_GAP == 0 ||
           (row <= SHORT_ROW * context->threads && gap >= SCATTERED_RATIO * row);
}

static mps_status settle_window(window *w, const mps_task *task, const mps_task *part) {
    mps_context *context = task->solver->context;
    const mps_lu_inverse inverse = {solve_window, w, false};
    const int64_t members = mps_task_members(part);
    if (!wants_compact_copies(w, task, members))
        return mps_lu_settle(w->all.lu, part, inverse);
    mps_task compact = *part;
    int64_t running = 0;
    MPS_TRY(mps_task_poll(part, &running));
    MPS_TRY(mps_task_take_vector(part, &compact.b));
    MPS_TRY(mps_task_take_vector(part, &compact.x));
    MPS_TRY(mps_view_copy_trusted(context, &compact.b.view, &part->b.view));
    if (running < members * mps_task_columns(part))
        MPS_TRY(mps_view_copy_trusted(context, &compact.x.view, &part->x.view));
    MPS_TRY(mps_lu_settle(w->all.lu, &compact, inverse));
    return mps_view_copy_trusted(context, &part->x.view, &compact.x.view);
}

mps_status mps_lu_run_windows(const mps_lu_windows *windows, const mps_task *task, int64_t first,
                              int64_t end) {
    for (window w = {*windows, first, first, -1}; w.first < end; w.first = w.end) {
        w.end = mps_min((w.first / windows->size + 1) * windows->size, end);
        const mps_task part = task_of(task, windows->cohort, w.first, w.end);
        if (!is_idle(&part))
            MPS_TRY(MPS_IN_WORKSPACE(task->solver->context, settle_window(&w, task, &part)));
    }
    return mps_lu_factor_until(windows->lu, windows->cohort, end);
}
