/* Takes the members that share a plan through LU, a window at a time. On the host a window's
 * factors are made, used and checked while they are still in the cache. */
#include "solve/direct/lu.h"
#include <math.h>

enum {
    /* A host thread's part of a window has about this much in factors, and at least one tile. More
     * would leave its cache; less would spend the time on starting loops. */
    THREAD_BYTES = 512 << 10
};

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

static int64_t window_members(const mps_task *task, const mps_lu_factors *factors) {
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

static mps_status substitute(void *factors, const mps_task *task, const mps_vector *b, bool adds) {
    const mps_lu_systems systems = {task->op,           task->first,      b, &task->x, adds,
                                    task->tally.status, task->tally.pitch};
    return mps_lu_substitute_for(factors, &systems);
}

static int64_t member_at(const mps_lu_cohort *cohort, int64_t place) {
    return cohort->members ? cohort->members[place] : place;
}

/* Records the determinants of a window's members that live in this cohort. */
static mps_status record_determinants(const mps_lu *lu, const mps_lu_cohort *cohort, int64_t first,
                                      const mps_lu_factors *window) {
    mps_context *context = lu->solver->context;
    const mps_lu_plan *plan = cohort->plan;
    mps_lu_pivot_job job = {*window, plan->shape.rows, plan->slots, plan->sign, NULL, NULL};
    mps_log_determinant *found = NULL;
    MPS_TRY(MPS_TAKE(context, context->space, window->members, &job.determinants));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, window->members, &found));
    MPS_TRY(mps_lu_member_kernels_for(context, window->dtype)
                ->determinants(context, (mps_lanes){1, window->members, 0}, &job));
    MPS_TRY(mps_memory_copy(context, found, MPS_SPACE_HOST, job.determinants, context->space,
                            (size_t)window->members * sizeof *found));
    for (int64_t k = 0; k < window->members; k++)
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

/* The cohort's members [first, end). */
static mps_status run_window(mps_lu *lu, const mps_task *task, mps_lu_cohort *cohort, int64_t first,
                             int64_t end, void *scratch) {
    const mps_task part =
        mps_lu_task_between(task, member_at(cohort, first), member_at(cohort, end - 1) + 1);
    mps_lu_factors window = mps_lu_factors_part(&cohort->factors, first, end - first);
    if (window.data)
        MPS_TRY(mps_lu_factor_until(lu, cohort, end));
    if (is_idle(&part))
        return MPS_SUCCESS;
    if (!window.data) {
        window.data = scratch;
        MPS_TRY(mps_lu_factor(&window, lu->solver->matrix));
    }
    if (lu->determinants)
        MPS_TRY(record_determinants(lu, cohort, first, &window));
    return mps_lu_settle(lu, &part, (mps_lu_inverse){substitute, &window, false});
}

/* Takes room for a window's factors, and halves the window until there is some. */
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
    int64_t first = 0, end = factors->members;
    if (!cohort->members) {
        first = task->first / factors->width * factors->width;
        end = task->first + mps_task_members(task);
    }
    int64_t size = mps_min(window_members(task, factors), end - first);
    void *scratch = NULL;
    if (!factors->data)
        MPS_TRY(take_scratch(factors, &size, &scratch));
    for (; first < end; first += size)
        MPS_TRY(
            MPS_IN_WORKSPACE(lu->solver->context, run_window(lu, task, cohort, first,
                                                             mps_min(first + size, end), scratch)));
    return MPS_SUCCESS;
}
