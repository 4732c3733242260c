/* LU's last resort: members that no shared pivots suit go to the host, a batch at a time, where KLU
 * factors each with partial pivoting. */
#include "exec/launch.h"
#include "solve/direct/lu.h"
#include <math.h>

enum {
    BATCH_BYTES = 64 << 20,   /* of a batch's values, vectors and factors */
    KLU_BYTES_PER_ENTRY = 24, /* of its factors, with their indices and slack */
    /* KLU's time for an entry, as the bytes that a loop would move meanwhile. */
    KLU_COST_PER_ENTRY = 256
};

typedef struct batch {
    mps_lu *lu;
    int64_t count;
    int32_t *members, *device_members;
    int parts;         /* host threads */
    int64_t reals;     /* in a member's part of `packed` */
    double *packed;    /* on the host */
    double *scratch;   /* as much for each thread, and at least a number a row */
    int32_t *verdicts; /* MPS_RUNNING for a member that has factors; -1 where memory ran out */
    mps_op op;
    int64_t columns;
} batch;

static int64_t reals_in(const mps_solver *solver, int64_t scalars) {
    return scalars * (1 + mps_is_complex(solver->dtype));
}

/* Copies one member's items after another into a host array, which it takes from the workspace. */
static mps_status download(batch *b, mps_lu_move *move, bool of_matrix) {
    mps_context *context = b->lu->solver->context;
    const mps_lu_member_kernels *kernels = mps_lu_member_kernels_for(context, b->lu->solver->dtype);
    b->reals = reals_in(b->lu->solver, move->items);
    move->list = b->device_members;
    MPS_TRY(MPS_TAKE(context, context->space, b->count * b->reals, &move->packed));
    MPS_TRY((of_matrix ? kernels->pack_values : kernels->pack_vector)(
        context, (mps_lanes){move->items, b->count, 0}, move));
    b->packed = move->packed;
    if (!mps_on_gpu(context))
        return MPS_SUCCESS;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, b->count * b->reals, &b->packed));
    return mps_memory_copy(context, b->packed, MPS_SPACE_HOST, move->packed, context->space,
                           (size_t)(b->count * b->reals) * sizeof *b->packed);
}

static void factor_part(const void *args, int part, int parts) {
    const batch *b = args;
    const mps_lu *lu = b->lu;
    double *scratch = b->scratch + part * mps_max(b->reals, lu->solver->rows);
    for (int64_t k = part; k < b->count; k += parts) {
        const double *values = b->packed + k * b->reals;
        mps_pivoted *pivoted = &lu->loners[b->members[k]];
        pivoted->is_complex = mps_is_complex(lu->solver->dtype);
        if (pivoted->numeric)
            b->verdicts[k] = MPS_RUNNING;
        else if (!mps_all_finite(values, b->reals))
            b->verdicts[k] = MPS_MEMBER_NOT_FINITE;
        else if (!mps_pivoting_factor(lu->pivoting, values, 1, scratch, pivoted))
            b->verdicts[k] = -1;
        else
            b->verdicts[k] = pivoted->numeric ? MPS_RUNNING : MPS_MEMBER_SINGULAR;
        if (!lu->determinants)
            continue;
        const mps_log_determinant zero = {{0, 0}, -INFINITY}, unknown = {{NAN, 0}, NAN};
        lu->determinants[b->members[k]] =
            pivoted->numeric ? mps_pivoting_determinant(lu->pivoting, pivoted, (int32_t *)scratch)
            : b->verdicts[k] == MPS_MEMBER_SINGULAR ? zero
                                                    : unknown;
    }
}

static mps_status factor(batch *b) {
    const mps_solver *solver = b->lu->solver;
    mps_context *context = solver->context;
    mps_lu_move move = {.items = solver->matrix->graph->host.entries,
                        .values = solver->matrix->values};
    MPS_TRY(download(b, &move, true));
    MPS_TRY(
        MPS_TAKE(context, MPS_SPACE_HOST, b->parts * mps_max(b->reals, solver->rows), &b->scratch));
    mps_host_launch(context, "klu_factor", b->parts, factor_part, b);
    for (int64_t k = 0; k < b->count; k++)
        if (b->verdicts[k] < 0)
            return MPS_FAIL(context, MPS_ERROR_MEMORY,
                            "out of host memory: KLU cannot hold the factors of member %d",
                            b->members[k]);
    return MPS_SUCCESS;
}

static void solve_part(const void *args, int part, int parts) {
    const batch *b = args;
    for (int64_t k = part; k < b->count; k += parts)
        if (b->verdicts[k] == MPS_RUNNING)
            mps_pivoting_solve(b->lu->pivoting, &b->lu->loners[b->members[k]], b->op, b->columns,
                               b->packed + k * b->reals);
}

static mps_status solve(void *state, const mps_task *task, const mps_vector *rhs, bool adds) {
    batch *b = state;
    const mps_solver *solver = task->solver;
    mps_context *context = solver->context;
    mps_lu_move move = {.origin = -task->first,
                        .items = b->columns * solver->rows,
                        .rows = solver->rows,
                        .vector = mps_operand_of(rhs),
                        .adds = adds,
                        .tally = task->tally};
    MPS_TRY(download(b, &move, false));
    mps_host_launch(context, "klu_solve", b->parts, solve_part, b);
    if (mps_on_gpu(context))
        MPS_TRY(mps_memory_copy(context, move.packed, context->space, b->packed, MPS_SPACE_HOST,
                                (size_t)(b->count * b->reals) * sizeof *b->packed));
    move.vector = mps_operand_of(&task->x);
    return mps_lu_member_kernels_for(context, solver->dtype)
        ->unpack_vector(context, (mps_lanes){move.items, b->count, 0}, &move);
}

static double factor_bytes(const mps_lu *lu) {
    return mps_pivoting_forecast(lu->pivoting).entries * KLU_BYTES_PER_ENTRY;
}

static mps_status run_batch(const mps_task *task, batch *b) {
    mps_context *context = task->solver->context;
    const mps_task part = mps_lu_task_between(task, b->members[0], b->members[b->count - 1] + 1);
    const int64_t cost = b->count * b->lu->cohorts[0].plan->slots * KLU_COST_PER_ENTRY;
    b->parts = (int)mps_min(b->count, mps_host_parts(context, cost));
    b->device_members = b->members;
    MPS_TRY(MPS_SEND(context, b->count, &b->device_members));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, b->count, &b->verdicts));
    MPS_TRY(MPS_IN_WORKSPACE(context, factor(b)));
    for (int64_t k = 0; k < b->count; k++)
        mps_lu_change_status(task, b->members[k], MPS_RUNNING, b->verdicts[k]);
    MPS_TRY(mps_lu_send_statuses(&part));
    return mps_lu_settle(b->lu, &part, (mps_lu_inverse){solve, b, true});
}

/* Frees a batch's factors unless they are wanted again and there is room. */
static void keep_or_free(mps_lu *lu, const batch *b, int64_t loners_so_far) {
    const double room = fmin(mps_lu_spare_bytes(lu), mps_host_memory_bytes() / 4);
    if (lu->cohorts[0].factors.data && (double)loners_so_far * factor_bytes(lu) <= room)
        lu->keeps_loners = true;
    else
        for (int64_t k = 0; k < b->count; k++)
            mps_pivoting_free(&lu->loners[b->members[k]]);
}

mps_status mps_lu_run_loners(mps_lu *lu, const mps_task *task) {
    const mps_solver *solver = lu->solver;
    mps_context *context = solver->context;
    if (!lu->loners)
        MPS_TRY(MPS_ALLOCATE_ZEROED(context, "LU loners", MPS_SPACE_HOST, solver->members,
                                    &lu->loners));
    batch b = {.lu = lu, .op = task->op, .columns = mps_task_columns(task)};
    const double each = factor_bytes(lu) + (double)(reals_in(solver, b.columns * solver->rows) * 8);
    const int64_t most = 1 + (int64_t)(BATCH_BYTES / (each + 1));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, mps_min(most, mps_task_members(task)), &b.members));
    const int64_t end = task->first + mps_task_members(task);
    for (int64_t member = task->first, so_far = 0; member < end;) {
        for (b.count = 0; member < end && b.count < most; member++)
            if (mps_lu_has_status(task, member, MPS_RUNNING))
                b.members[b.count++] = (int32_t)member;
        if (b.count == 0 || !mps_task_proceed(task, 0))
            break;
        const mps_status status = MPS_IN_WORKSPACE(context, run_batch(task, &b));
        so_far += b.count;
        keep_or_free(lu, &b, so_far);
        MPS_TRY(status);
    }
    return MPS_SUCCESS;
}

void mps_lu_free_loners(mps_lu *lu) {
    for (int64_t member = 0; lu->keeps_loners && member < lu->solver->members; member++)
        if (lu->loners[member].numeric)
            mps_pivoting_free(&lu->loners[member]);
    lu->keeps_loners = false;
}
