/* Solves that return only chosen rows. LU then goes through the members in groups, so that whole
 * solutions exist for only one group at a time. */
#include "solve/kernels/judge.h"
#include "solve/records.h"
#include <string.h>

MPS_KERNEL_FAMILY(mps_judge_kernels)

enum {
    /* A group is a multiple of every tile's width. It has b, x, a residual and the unknowns. */
    GROUP_UNIT = 32,
    GROUP_VECTORS = 4,
    /* On the host, larger groups gain nothing and their vectors leave the cache. */
    HOST_GROUP_BYTES = 32 << 20
};

mps_status mps_solve_check_rows(const mps_solver *solver, const mps_solve_options *how) {
    if (!how->rows)
        return how->row_count == 0 ? MPS_SUCCESS
                                   : MPS_FAIL(solver->context, MPS_ERROR_ARGUMENT,
                                              "row_count is set, but rows is NULL");
    if (how->has_guess)
        return MPS_FAIL(solver->context, MPS_ERROR_ARGUMENT,
                        "an x of chosen rows cannot hold a first guess");
    for (int64_t k = 0; k < how->row_count; k++)
        if (how->rows[k] < 0 || how->rows[k] >= solver->rows)
            return MPS_FAIL(solver->context, MPS_ERROR_ARGUMENT,
                            "rows[%" PRId64 "] is %" PRId64 ", but the matrix has %" PRId64 " rows",
                            k, how->rows[k], solver->rows);
    return MPS_SUCCESS;
}

static int64_t group_members(const mps_solver *solver, const mps_vector *b, const mps_vector *x) {
    const int64_t *extent = x->view.extent;
    if (solver->choice.method != MPS_METHOD_LU || solver->members == 1 ||
        mps_view_overlap(&b->view, &x->view))
        return extent[MPS_MEMBERS];
    const int64_t bytes = mps_on_gpu(solver->context)
                              ? solver->options.workspace_bytes
                              : mps_min(solver->options.workspace_bytes, HOST_GROUP_BYTES);
    const int64_t each = GROUP_VECTORS * mps_max(solver->rows * extent[MPS_COLUMNS], 1) *
                         (int64_t)mps_dtype_size(solver->dtype);
    return mps_max(bytes / each / GROUP_UNIT, 1) * GROUP_UNIT;
}

/* Points a report at the solver's arrays for all groups. */
static mps_status open_report(mps_solver *solver, mps_solve_report *report) {
    const int64_t systems = report->columns * report->members;
    const int64_t bytes = systems * (int64_t)(sizeof(double) + 4 * sizeof(int32_t));
    MPS_TRY(
        mps_room_reserve(solver->context, "solver report", MPS_SPACE_HOST, bytes, &solver->joined));
    report->residual = solver->joined.data;
    report->status = (const int32_t *)(report->residual + systems);
    report->iterations = report->status + systems;
    report->methods = report->iterations + systems;
    report->pivots = report->methods + systems;
    return MPS_SUCCESS;
}

static void join_report(const mps_solve_report *part, int64_t first, mps_solve_report *whole) {
    const void *const from[] = {part->residual, part->status, part->iterations, part->methods,
                                part->pivots};
    const void *const to[] = {whole->residual, whole->status, whole->iterations, whole->methods,
                              whole->pivots};
    for (int array = 0; array < 5; array++) {
        const int64_t size = array == 0 ? sizeof(double) : sizeof(int32_t);
        for (int64_t column = 0; column < whole->columns; column++)
            memcpy((char *)to[array] + (column * whole->members + first) * size,
                   (const char *)from[array] + column * part->members * size,
                   (size_t)(part->members * size));
    }
    whole->failed += part->failed;
    whole->retried += part->retried;
    whole->repivoted += part->repivoted;
    whole->schedule = part->schedule;
}

/* `how.rows` is where the context computes. */
static mps_status solve_group(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                              int64_t first, int64_t count, mps_solve_options how, bool is_stale,
                              mps_solve_report *report) {
    mps_context *context = solver->context;
    const mps_vector own_b = {b->view.extent[MPS_MEMBERS] == 1
                                  ? b->view
                                  : mps_view_part(&b->view, MPS_MEMBERS, first, count)};
    const mps_vector own_x = {mps_view_part(&x->view, MPS_MEMBERS, first, count)};
    mps_vector whole;
    mps_solve_report part;
    MPS_TRY(mps_vector_take(context, solver->dtype, solver->rows, report->columns, count, &whole));
    solver->systems_before = first * report->columns;
    solver->systems_after = (report->members - first - count) * report->columns;
    how.active = how.active ? how.active + first : NULL;
    MPS_TRY(mps_solve_members(solver, &own_b, &whole, first, &how, is_stale, &part));
    join_report(&part, first, report);
    const mps_pick_job pick = {mps_operand_of(&whole), mps_operand_of(&own_x), how.rows,
                               report->columns, solver->records->tally};
    return mps_judge_kernels_for(context, solver->dtype)
        ->pick_rows(context, (mps_lanes){how.row_count, count, 0}, &pick);
}

mps_status mps_solve_rows(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                          mps_solve_options how, bool is_stale, mps_solve_report *report) {
    const int64_t members = x->view.extent[MPS_MEMBERS], size = group_members(solver, b, x);
    *report = (mps_solve_report){.columns = x->view.extent[MPS_COLUMNS],
                                 .members = members,
                                 .method = solver->choice.method,
                                 .precond = solver->choice.precond};
    MPS_TRY(open_report(solver, report));
    MPS_TRY(MPS_SEND(solver->context, how.row_count, &how.rows));
    for (int64_t first = 0; first < members && report->columns > 0; first += size)
        MPS_TRY(MPS_IN_WORKSPACE(solver->context,
                                 solve_group(solver, b, x, first, mps_min(size, members - first),
                                             how, is_stale, report)));
    return MPS_SUCCESS;
}
