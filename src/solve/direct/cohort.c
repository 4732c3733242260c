/* Takes the members that share a plan through LU. A window of them is checked at a time, and within
 * it a batch at a time is factored and solved. On the host, a batch's factors are then used from a
 * core's own cache, and the check finds the window's matrices in the shared one. */
#include "exec/copy.h"
#include "solve/direct/lu.h"
#include <math.h>

enum {
    /* A host thread's part of a batch has about this much in factors, and at least one tile. More
     * would leave its cache; less would spend the time on starting loops. */
    THREAD_BYTES = 512 << 10,
    /* Asking the monitor counts every system, so a cohort asks at most so often. */
    MOST_LOOKS = 1000,
    /* Rows that are a multiple of this apart crowd into a few sets of a cache. */
    CROWDED_GAP = 1024,
    /* Rows this short, if they are several times as far apart, miss the TLB on every visit. */
    SHORT_ROW = 512,
    SCATTERED_RATIO = 8
};

/* The cohort's members [first, end), and where their factors are made if they are not kept. */
typedef struct window {
    const mps_lu *lu;
    mps_lu_cohort *cohort;
    int64_t first, end, batch;
    void *scratch;
    int64_t in_scratch; /* the first member of the batch that is there, or -1 */
} window;

mps_status mps_lu_room_reserve(mps_context *context, const char *label, mps_space space,
                               int64_t bytes, mps_lu_room *room) {
    if (room->data && room->bytes >= bytes)
        return MPS_SUCCESS;
    mps_memory_free(context, room->data);
    *room = (mps_lu_room){0};
    MPS_TRY(mps_memory_allocate(context, label, space, bytes, 1, &room->data));
    room->bytes = bytes;
    return MPS_SUCCESS;
}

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
    return MPS_FAIL(factors->plan->context, MPS_ERROR_MEMORY,
                    "LU fills in to %" PRId64 " entries a member, and its factors need at least "
                    "%" PRId64 " bytes, which is more than is available; " MPS_LU_ADVICE,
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
    if (mps_lu_room_reserve(solver->context, "LU factors", MPS_SPACE_DEFAULT, bytes,
                            &cohort->kept) == MPS_SUCCESS)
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
static int64_t window_members(const mps_solver *solver, int64_t batch) {
    const int64_t tile = MPS_TILE_BYTES / (int64_t)mps_dtype_size(solver->dtype);
    if (mps_on_gpu(solver->context))
        return batch;
    return mps_round_up(mps_max(batch, solver->context->threads * tile), tile);
}

mps_status mps_lu_factor_until(const mps_lu *lu, mps_lu_cohort *cohort, int64_t end) {
    end = mps_min(mps_round_up(end, cohort->factors.width), cohort->factors.members);
    if (cohort->factored >= end)
        return MPS_SUCCESS;
    const mps_lu_factors part =
        mps_lu_factors_part(&cohort->factors, cohort->factored, end - cohort->factored);
    MPS_TRY(mps_lu_factor(&part, lu->solver->matrix));
    cohort->factored = end;
    return MPS_SUCCESS;
}

static int64_t member_at(const mps_lu_cohort *cohort, int64_t place) {
    return cohort->members ? cohort->members[place] : place;
}

/* Records the determinants of a batch's members that live in this cohort. */
static mps_status record_determinants(const mps_lu *lu, const mps_lu_cohort *cohort, int64_t first,
                                      const mps_lu_factors *batch) {
    mps_context *context = lu->solver->context;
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
        if (lu->homes[member_at(cohort, first + k)] == cohort - lu->cohorts)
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
    mps_lu_factors batch = mps_lu_factors_part(&w->cohort->factors, first, end - first);
    const mps_task part = task_of(task, w->cohort, first, end);
    if (is_idle(&part))
        return MPS_SUCCESS;
    batch.is_cached = !batch.data || w->cohort->factored < end;
    if (batch.data) {
        MPS_TRY(mps_lu_factor_until(w->lu, w->cohort, end));
    } else {
        batch.data = w->scratch;
        if (w->in_scratch != first)
            MPS_TRY(mps_lu_factor(&batch, task->solver->matrix));
        w->in_scratch = first;
    }
    if (w->lu->determinants)
        MPS_TRY(record_determinants(w->lu, w->cohort, first, &batch));
    return mps_lu_substitute_for(&batch, systems);
}

static mps_status solve_window(void *state, const mps_task *task, const mps_vector *b, bool adds) {
    window *w = state;
    const mps_lu_systems systems = {task->op,           task->first,      b, &task->x, adds,
                                    task->tally.status, task->tally.pitch};
    for (int64_t first = w->first; first < w->end; first += w->batch)
        MPS_TRY(MPS_IN_WORKSPACE(
            task->solver->context,
            solve_batch(w, first, mps_min(first + w->batch, w->end), task, &systems)));
    return MPS_SUCCESS;
}

/* A window's rows of b and x lie a whole ensemble apart, which may not suit the host's caches. */
static bool wants_compact_copies(const window *w, const mps_task *task, int64_t members) {
    const mps_context *context = task->solver->context;
    const int64_t size = (int64_t)mps_dtype_size(task->solver->dtype);
    const int64_t gap = task->x.view.stride[MPS_ROWS] * size, row = members * size;
    if (mps_on_gpu(context) || w->cohort->members || members == mps_task_members(task))
        return false;
    return gap % CROWDED_GAP == 0 ||
           (row <= SHORT_ROW * context->threads && gap >= SCATTERED_RATIO * row);
}

static mps_status settle_window(window *w, const mps_task *task, const mps_task *part) {
    mps_context *context = task->solver->context;
    const mps_lu_inverse inverse = {solve_window, w, false};
    const int64_t members = mps_task_members(part);
    if (!wants_compact_copies(w, task, members))
        return mps_lu_settle(w->lu, part, inverse);
    mps_task compact = *part;
    int64_t running = 0;
    MPS_TRY(mps_task_poll(part, &running));
    for (int k = 0; k < 2; k++)
        MPS_TRY(mps_vector_take(context, task->solver->dtype, task->solver->rows,
                                mps_task_columns(part), members, k ? &compact.x : &compact.b));
    MPS_TRY(mps_view_copy_trusted(context, &compact.b.view, &part->b.view));
    if (running < members * mps_task_columns(part))
        MPS_TRY(mps_view_copy_trusted(context, &compact.x.view, &part->x.view));
    MPS_TRY(mps_lu_settle(w->lu, &compact, inverse));
    return mps_view_copy_trusted(context, &part->x.view, &compact.x.view);
}

/* Takes room for a batch's factors, and halves the batch until there is some. */
static mps_status take_scratch(const mps_lu_factors *factors, int64_t *size, void **scratch) {
    while (mps_workspace_take(factors->plan->context, MPS_SPACE_DEFAULT, bytes_of(factors, *size),
                              1, scratch) != MPS_SUCCESS) {
        if (*size <= factors->width)
            return refuse(factors);
        *size = mps_round_up(*size / 2, factors->width);
    }
    return MPS_SUCCESS;
}

mps_status mps_lu_run_cohort(mps_lu *lu, const mps_task *task, mps_lu_cohort *cohort) {
    const mps_lu_factors *factors = &cohort->factors;
    window w = {.lu = lu, .cohort = cohort, .in_scratch = -1};
    int64_t end = factors->members;
    if (!cohort->members) {
        w.first = task->first / factors->width * factors->width;
        end = task->first + mps_task_members(task);
    }
    w.batch = mps_min(batch_members(task, factors), mps_round_up(end - w.first, factors->width));
    if (!factors->data)
        MPS_TRY(take_scratch(factors, &w.batch, &w.scratch));
    for (int64_t next_look = w.first; w.first < end; w.first = w.end) {
        if (w.first >= next_look) {
            if (!mps_task_proceed(task, 0))
                return MPS_SUCCESS;
            next_look = w.first + factors->members / MOST_LOOKS;
        }
        w.end = mps_min(w.first + window_members(lu->solver, w.batch), end);
        const mps_task part = task_of(task, cohort, w.first, w.end);
        if (!is_idle(&part))
            MPS_TRY(MPS_IN_WORKSPACE(lu->solver->context, settle_window(&w, task, &part)));
    }
    /* A later solve may ask to keep these values' factors, for members that this one skipped. */
    return factors->data ? mps_lu_factor_until(lu, cohort, end) : MPS_SUCCESS;
}
