/* The LU method: decides under whose pivots each member is solved. See lu.h. */
#include "solve/direct/lu.h"

enum {
    /* A plan takes as long to make as KLU takes on about this many members. */
    LEAST_COHORT = 12,
    /* A cohort misses if it solves under one in so many of its members. After so many misses, the
     * rest are taken to have no pivots in common. */
    MISS_RATIO = 8,
    MISSES = 2
};

/* Members that have failed once get pivots with little room for growth. */
static const double COHORT_THRESHOLD = 0.3;

static int64_t end_of(const mps_task *task) {
    return task->first + mps_task_members(task);
}

/* Drops all factors but those of cohort 0, and gives their members this home. */
static void disband(mps_lu *lu, uint8_t home) {
    if (lu->moved == 0)
        return;
    for (int c = 1; c < LU_COHORTS; c++)
        lu->cohorts[c].factors.members = 0;
    mps_lu_free_loners(lu);
    for (int64_t member = 0; member < lu->solver->members; member++)
        lu->homes[member] = lu->homes[member] ? home : 0;
    lu->moved = home ? lu->moved : 0;
}

/* Changes a status in the systems of the members with this home or, for `others`, with any other.
 */
static mps_status change_statuses(const mps_lu *lu, const mps_task *task, int home, bool others,
                                  int32_t from, int32_t to, int64_t *changed) {
    *changed = 0;
    for (int64_t member = task->first; member < end_of(task); member++)
        if ((lu->homes[member] == home) != others)
            *changed += mps_lu_change_status(task, member, from, to);
    return *changed > 0 ? mps_lu_send_statuses(task) : MPS_SUCCESS;
}

static bool any_is_parked(const mps_task *task) {
    int32_t any = 0;
    for (int64_t column = 0; column < mps_task_columns(task); column++) {
        const int32_t *statuses = mps_lu_seen(task, column, task->first);
#pragma omp simd reduction(| : any)
        for (int64_t member = 0; member < mps_task_members(task); member++)
            any |= statuses[member] == LU_PARKED;
    }
    return any;
}

/* Moves the members with parked systems from one home to another, and counts them. */
static int64_t move_parked(mps_lu *lu, const mps_task *task, int from, int to) {
    int64_t count = 0;
    for (int64_t member = task->first; member < end_of(task); member++)
        if (lu->homes[member] == from && mps_lu_has_status(task, member, LU_PARKED)) {
            lu->homes[member] = (uint8_t)to;
            count++;
        }
    lu->moved += from == 0 ? count : 0;
    return count;
}

/* Fills an empty cohort with the homeless. It stays empty if its representative is singular, or has
 * pivots that give too much fill. */
static mps_status form_cohort(mps_lu *lu, const mps_task *task, int c, int64_t homeless) {
    mps_context *context = lu->solver->context;
    mps_lu_cohort *cohort = &lu->cohorts[c];
    const int64_t bytes = homeless * (int64_t)sizeof(int32_t);
    MPS_TRY(mps_room_reserve(context, "LU cohort", MPS_SPACE_HOST, bytes, &cohort->list));
    MPS_TRY(mps_room_reserve(context, "LU cohort", context->space, bytes, &cohort->device_list));
    cohort->members = cohort->list.data;
    for (int64_t member = task->first, count = 0; count < homeless; member++)
        if (lu->homes[member] == LU_HOMELESS && mps_lu_has_status(task, member, LU_PARKED))
            cohort->members[count++] = (int32_t)member;
    /* Each cohort looks elsewhere for its representative, so that an odd one misleads only once. */
    if (!cohort->plan)
        MPS_TRY(mps_lu_plan_of_member(
            lu->pivoting, lu->solver->matrix,
            cohort->members[mps_part_begin(homeless - 1, LU_COHORTS, 3 * c % LU_COHORTS)],
            COHORT_THRESHOLD, &cohort->plan));
    if (!cohort->plan)
        return MPS_SUCCESS;
    MPS_TRY(mps_memory_copy(context, cohort->device_list.data, context->space, cohort->members,
                            MPS_SPACE_HOST, (size_t)bytes));
    if (mps_lu_house_cohort(lu, cohort, homeless) != MPS_SUCCESS) {
        cohort->factors.members = 0;
        return MPS_SUCCESS;
    }
    cohort->factors.list = cohort->device_list.data;
    move_parked(lu, task, LU_HOMELESS, c);
    return MPS_SUCCESS;
}

static mps_status run_later_cohorts(mps_lu *lu, const mps_task *task) {
    mps_context *context = lu->solver->context;
    int64_t homeless = move_parked(lu, task, LU_HOMELESS, LU_HOMELESS);
    for (int c = 1, misses = 0; c < LU_COHORTS && !lu->solver->is_cancelled; c++) {
        mps_lu_cohort *cohort = &lu->cohorts[c];
        const bool is_new = cohort->factors.members == 0;
        if (is_new && (homeless < LEAST_COHORT || misses == MISSES))
            continue;
        if (is_new)
            MPS_TRY(form_cohort(lu, task, c, homeless));
        int64_t woken = 0;
        MPS_TRY(change_statuses(lu, task, c, false, LU_PARKED, MPS_RUNNING, &woken));
        if (woken > 0)
            MPS_TRY(MPS_IN_WORKSPACE(context, mps_lu_run_cohort(lu, task, cohort)));
        const int64_t failed = move_parked(lu, task, c, LU_HOMELESS);
        homeless += failed - (is_new ? woken : 0);
        misses += is_new && (woken - failed) * MISS_RATIO <= woken;
    }
    return MPS_SUCCESS;
}

static mps_status precondition(mps_solver *solver, void *state, const mps_application *applied) {
    (void)solver;
    return mps_lu_precondition(&((mps_lu *)state)->cohorts[0].factors, applied);
}

/* Factors of older values precondition GMRES. Whatever that leaves unsolved is parked. */
static mps_status solve_with_old_factors(mps_lu *lu, const mps_task *task) {
    static const mps_plugin old_factors = {.name = "lu", .apply = precondition};
    mps_context *context = lu->solver->context;
    const int64_t members = mps_task_members(task), columns = mps_task_columns(task);
    bool *was_running = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, columns * members, &was_running));
    for (int64_t k = 0; k < columns * members; k++)
        was_running[k] = *mps_lu_seen(task, k / members, task->first + k % members) == MPS_RUNNING;
    MPS_TRY(mps_lu_factor_until(lu, &lu->cohorts[0], end_of(task)));
    MPS_TRY(mps_krylov_solve(task, MPS_METHOD_GMRES, (mps_part){&old_factors, lu}));
    int64_t running = 0;
    MPS_TRY(mps_task_poll(task, &running));
    for (int64_t k = 0; k < columns * members && !lu->solver->is_cancelled; k++) {
        int32_t *status = mps_lu_seen(task, k / members, task->first + k % members);
        *status = was_running[k] && !mps_member_is_solved(*status) ? LU_PARKED : *status;
    }
    return mps_lu_send_statuses(task);
}

static void report_pivots(const mps_lu *lu, const mps_task *task) {
    for (int64_t member = task->first; member < end_of(task); member++) {
        const int home = lu->homes[member];
        for (int64_t column = 0; column < mps_task_columns(task) && home != 0; column++)
            if (*mps_lu_seen(task, column, member) != MPS_MEMBER_SKIPPED)
                task->pivots[column * task->tally.pitch + member - task->first] =
                    home == LU_LONER ? MPS_PIVOTS_OWN : MPS_PIVOTS_GROUP;
    }
}

static mps_status solve_all(mps_lu *lu, const mps_task *task) {
    mps_context *context = lu->solver->context;
    mps_lu_cohort *first = &lu->cohorts[0];
    int64_t count = 0;
    if (lu->moved > 0)
        MPS_TRY(change_statuses(lu, task, 0, true, MPS_RUNNING, LU_PARKED, &count));
    const bool iterates = task->is_stale && first->factors.data && !lu->determinants;
    MPS_TRY(MPS_IN_WORKSPACE(context, iterates ? solve_with_old_factors(lu, task)
                                               : mps_lu_run_cohort(lu, task, first)));
    if (!any_is_parked(task))
        return MPS_SUCCESS;
    move_parked(lu, task, 0, LU_HOMELESS);
    MPS_TRY(run_later_cohorts(lu, task));
    if (lu->solver->is_cancelled)
        return MPS_SUCCESS;
    move_parked(lu, task, LU_HOMELESS, LU_LONER);
    MPS_TRY(change_statuses(lu, task, LU_LONER, false, LU_PARKED, MPS_RUNNING, &count));
    if (count > 0)
        MPS_TRY(mps_lu_run_loners(lu, task));
    return MPS_SUCCESS;
}

/* Ends the systems that a cancellation left waiting. Judging them all would delay it. */
static mps_status give_up(const mps_task *task) {
    for (int64_t member = task->first; member < end_of(task); member++) {
        mps_lu_change_status(task, member, MPS_RUNNING, MPS_MEMBER_ITERATION_LIMIT);
        mps_lu_change_status(task, member, LU_PARKED, MPS_MEMBER_ITERATION_LIMIT);
    }
    return mps_lu_send_statuses(task);
}

static mps_status solve(const mps_task *task, void *state) {
    mps_lu *lu = state;
    MPS_TRY(mps_task_poll(task, &lu->tried));
    /* Only cohort 0 serves values other than its own, or parts of the ensemble. */
    const bool is_passing = task->is_stale || mps_task_members(task) < lu->solver->members;
    if (is_passing)
        disband(lu, LU_HOMELESS);
    const mps_status status = solve_all(lu, task);
    if (lu->moved > 0)
        report_pivots(lu, task);
    if (is_passing || status != MPS_SUCCESS)
        disband(lu, LU_HOMELESS);
    return status == MPS_SUCCESS && lu->solver->is_cancelled ? give_up(task) : status;
}

/* A cohort that ended with most of the members shows that the representative was untypical, and
 * its plan goes first from now on. */
static void promote_majority(mps_lu *lu) {
    int64_t counts[LU_LONER + 1] = {0};
    for (int64_t member = 0; member < lu->solver->members && lu->moved > 0; member++)
        counts[lu->homes[member]]++;
    for (int c = 1; c < LU_COHORTS; c++)
        if (2 * counts[c] > lu->solver->members) {
            mps_lu_plan *plan = lu->cohorts[c].plan;
            lu->cohorts[c].plan = lu->cohorts[0].plan;
            lu->cohorts[0].plan = plan;
        }
}

/* The factors are made by the next solve, window by window. */
static mps_status refresh(mps_solver *solver, void *state) {
    mps_lu *lu = state;
    lu->is_proven = false;
    promote_majority(lu);
    disband(lu, 0);
    if (!lu->cohorts[0].plan)
        MPS_TRY(mps_lu_choose_plan(lu->pivoting, solver->matrix, &lu->cohorts[0].plan));
    return mps_lu_house_cohort(lu, &lu->cohorts[0], solver->members);
}

static mps_status analyse(mps_solver *solver, void **state) {
    mps_lu *lu = NULL;
    MPS_TRY(MPS_ALLOCATE_ZEROED(solver->context, "LU", MPS_SPACE_HOST, 1, &lu));
    *state = lu;
    lu->solver = solver;
    MPS_TRY(
        MPS_ALLOCATE_ZEROED(solver->context, "LU", MPS_SPACE_HOST, solver->members, &lu->homes));
    return mps_pivoting_create(solver->matrix->graph, &lu->pivoting);
}

static void destroy(mps_context *context, void *state) {
    mps_lu *lu = state;
    mps_lu_free_loners(lu);
    for (mps_lu_cohort *cohort = lu->cohorts; cohort < lu->cohorts + LU_COHORTS; cohort++) {
        mps_lu_plan_destroy(cohort->plan);
        mps_memory_free(context, cohort->kept.data);
        mps_memory_free(context, cohort->list.data);
        mps_memory_free(context, cohort->device_list.data);
    }
    mps_crew_dismiss(&lu->crew);
    mps_pivoting_destroy(lu->pivoting);
    mps_memory_free(context, lu->homes);
    mps_memory_free(context, lu->loners);
    mps_memory_free(context, lu);
}

const mps_plugin mps_lu_method = {.name = "lu",
                                  .needs_matrix = true,
                                  .analyse = analyse,
                                  .refresh = refresh,
                                  .destroy = destroy,
                                  .solve = solve,
                                  .is_direct = true};
