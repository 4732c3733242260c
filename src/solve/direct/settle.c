/* Never trusts a pivot: checks each answer's backward error, and refines it where that will do. */
#include "solve/direct/lu.h"
#include <float.h>
#include <mpsparse/blas.h>

enum {
    /* A stable elimination leaves a backward error of about one rounding, which grows slowly with
     * the length of its sums. An answer within so many is left alone. */
    GOOD_ROUNDINGS = 16,
    REFINEMENTS = 3
};

/* A refinement gains about as many digits as the first answer had. Past this backward error, new
 * pivots are the quicker cure. */
static const double CURABLE_ERROR = 1e-3;

static int64_t status_count(const mps_task *task) {
    return (mps_task_columns(task) - 1) * task->tally.pitch + mps_task_members(task);
}

/* Between arrays with the tally's pitch. The statuses between the task's columns are not its own.
 */
static mps_status copy_statuses(const mps_task *task, int32_t *to, int32_t *from, mps_space space) {
    mps_context *context = task->solver->context;
    const int64_t extent[] = {mps_task_columns(task), mps_task_members(task)};
    mps_view target = mps_view_packed(context, to, context->space, MPS_INT32, 2, extent);
    mps_view source = mps_view_packed(context, from, space, MPS_INT32, 2, extent);
    target.stride[0] = source.stride[0] = task->tally.pitch;
    return mps_view_copy(context, &target, &source);
}

mps_status mps_lu_send_statuses(const mps_task *task) {
    return copy_statuses(task, task->tally.status, task->seen, MPS_SPACE_HOST);
}

/* The host reads a pack slowly if it straddles two tiles of the matrix, so the members before the
 * first whole tile are judged apart. */
static mps_status judge_by_tiles(const mps_task *task) {
    const mps_solver *solver = task->solver;
    const mps_values *values = &solver->matrix->values;
    const mps_lane lane = mps_values_lane(values, task->first);
    const int64_t members = mps_task_members(task), columns = mps_task_columns(task);
    if (mps_on_gpu(solver->context) || lane.count == lane.stride || lane.count >= members)
        return mps_task_judge(task, MPS_MEMBER_SINGULAR, NULL);
    const mps_task head = mps_task_part(task, 0, columns, 0, lane.count);
    const mps_task rest = mps_task_part(task, 0, columns, lane.count, members - lane.count);
    MPS_TRY(mps_task_judge(&head, MPS_MEMBER_SINGULAR, NULL));
    return mps_task_judge(&rest, MPS_MEMBER_SINGULAR, NULL);
}

static mps_status judge(const mps_lu *lu, const mps_task *task, bool may_refine,
                        bool is_last_resort) {
    mps_context *context = task->solver->context;
    const mps_dtype dtype = task->solver->dtype;
    int32_t *before = NULL;
    MPS_TRY(MPS_TAKE(context, context->space, status_count(task), &before));
    MPS_TRY(copy_statuses(task, before, task->tally.status, context->space));
    MPS_TRY(judge_by_tiles(task));
    /* Refinement mends an answer, but not the factors that a determinant comes from. */
    const mps_lu_triage triage = {
        task->tally, before, GOOD_ROUNDINGS * (mps_is_double(dtype) ? DBL_EPSILON : FLT_EPSILON),
        may_refine && !lu->determinants ? CURABLE_ERROR : -1,
        is_last_resort ? MPS_RUNNING : LU_PARKED};
    const mps_lanes systems = {mps_task_columns(task), mps_task_members(task), 0};
    return mps_lu_member_kernels_for(context, dtype)->triage(context, systems, &triage);
}

/* A product runs on the matrix's own context, so the hands of a crew take turns. */
static mps_status multiply(mps_lu *lu, const mps_task *task, const mps_vector *y) {
    const bool is_hand = task->solver != lu->solver;
    if (is_hand)
        pthread_mutex_lock(&lu->crew.lock);
    const mps_status status = mps_solver_multiply(lu->solver, task->op, task->first, &task->x, y);
    if (is_hand)
        pthread_mutex_unlock(&lu->crew.lock);
    return status;
}

/* x += op(A)^-1 (b - op(A) x) */
static mps_status refine(mps_lu *lu, const mps_task *task, mps_lu_inverse inverse) {
    mps_solver *solver = task->solver;
    mps_vector r;
    MPS_TRY(mps_task_take_vector(task, &r));
    MPS_TRY(multiply(lu, task, &r));
    MPS_TRY(mps_vector_axpby(solver->context, mps_real(1), &task->b, mps_real(-1), &r));
    return inverse.apply(inverse.state, task, &r, true);
}

mps_status mps_lu_settle(mps_lu *lu, const mps_task *task, mps_lu_inverse inverse) {
    mps_context *context = task->solver->context;
    int64_t running = 1;
    for (int round = 0; running > 0; round++) {
        MPS_TRY(MPS_IN_WORKSPACE(context, round == 0
                                              ? inverse.apply(inverse.state, task, &task->b, false)
                                              : refine(lu, task, inverse)));
        MPS_TRY(MPS_IN_WORKSPACE(context,
                                 judge(lu, task, round < REFINEMENTS, inverse.is_last_resort)));
        MPS_TRY(mps_task_poll(task, &running));
    }
    return MPS_SUCCESS;
}
