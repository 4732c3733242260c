/* A solve from end to end: checks the operands, hands the method a task, and writes the report. */
#include "exec/copy.h"
#include "solve/kernels/judge.h"
#include "solve/records.h"
#include <omp.h>

MPS_KERNEL_FAMILY(mps_judge_kernels)

static mps_status check_operands(const mps_solver *solver, const mps_vector *b, const mps_vector *x,
                                 const mps_solve_options *how) {
    mps_context *context = solver->context;
    const mps_op op = how->op;
    if ((unsigned)op > MPS_OP_ADJOINT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "op is %d; a solve takes none, the transpose or the adjoint", (int)op);
    MPS_TRY(mps_vector_check(context, "b", b, solver->dtype));
    MPS_TRY(mps_vector_check(context, "x", x, solver->dtype));
    MPS_TRY(mps_view_check_writable(context, "x", &x->view));
    MPS_TRY(mps_vector_check_extent(context, "b", b, MPS_ROWS, solver->rows, "the matrix has"));
    MPS_TRY(mps_vector_check_extent(context, "x", x, MPS_ROWS,
                                    how->rows ? how->row_count : solver->rows,
                                    how->rows ? "row_count is" : "the matrix has"));
    MPS_TRY(mps_solve_check_rows(solver, how));
    const int64_t *extent = x->view.extent;
    if (solver->members != 1 && solver->members != extent[MPS_MEMBERS])
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "x has %" PRId64 " members, but the matrix has %" PRId64,
                        extent[MPS_MEMBERS], solver->members);
    MPS_TRY(mps_vector_check_extent(context, "b", b, MPS_COLUMNS, extent[MPS_COLUMNS], "x has"));
    MPS_TRY(mps_vector_check_extent(context, "b", b, MPS_MEMBERS, extent[MPS_MEMBERS], "x has"));
    if (extent[MPS_COLUMNS] > MPS_MAX_COUNT / mps_max(extent[MPS_MEMBERS], 1))
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "%" PRId64 " columns x %" PRId64 " members is past the limit of %d systems",
                        extent[MPS_COLUMNS], extent[MPS_MEMBERS], MPS_MAX_COUNT);
    if (solver->matrix) {
        const mps_view lent = mps_crs_exposed(solver->matrix);
        if (mps_view_overlap(&lent, &x->view))
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "x overlaps the matrix's values");
    }
    return MPS_SUCCESS;
}

/* `given` in the shape of x, as a gapless [row][column][member] array: itself if it can serve, and
 * otherwise a vector in the workspace. */
static mps_status pack_operand(mps_context *context, const mps_vector *given, const mps_vector *x,
                               bool can_serve, bool is_read, mps_vector *packed) {
    const mps_view *view = &given->view;
    packed->view =
        mps_view_packed(context, view->data, view->space, view->dtype, 3, x->view.extent);
    for (int axis = MPS_ROWS; axis <= MPS_MEMBERS; axis++)
        can_serve &= view->extent[axis] == x->view.extent[axis] &&
                     (view->extent[axis] == 1 || view->stride[axis] == packed->view.stride[axis]);
    if (can_serve)
        return MPS_SUCCESS;
    MPS_TRY(mps_view_take(context, &packed->view));
    return is_read ? mps_view_copy_trusted(context, &packed->view, view) : MPS_SUCCESS;
}

/* A packed vector with the solver's members: under one matrix, all its systems are columns. */
static mps_vector for_task(const mps_solver *solver, const mps_vector *packed) {
    const mps_view *view = &packed->view;
    const int64_t systems = view->extent[MPS_COLUMNS] * view->extent[MPS_MEMBERS];
    const int64_t members = mps_min(solver->members, view->extent[MPS_MEMBERS]);
    return (mps_vector){mps_view_packed(solver->context, view->data, view->space, view->dtype, 3,
                                        (int64_t[]){solver->rows, systems / members, members})};
}

static bool any_is_open(const mps_records *records, int64_t systems) {
    int32_t highest = 0;
#pragma omp simd reduction(max : highest)
    for (int64_t system = 0; system < systems; system++)
        highest = records->status[system] > highest ? records->status[system] : highest;
    return highest >= MPS_RUNNING;
}

static int64_t count_failures(const mps_records *records, int64_t systems) {
    int32_t failed = 0;
#pragma omp simd reduction(+ : failed)
    for (int64_t system = 0; system < systems; system++)
        failed += mps_member_has_failed(records->status[system]);
    return failed;
}

static int64_t count_repivoted(const mps_records *records, int64_t systems) {
    int32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (int64_t system = 0; system < systems; system++)
        count += records->pivots[system] != MPS_PIVOTS_SHARED;
    return count;
}

static void label_systems(const mps_records *records, int64_t systems, int32_t method) {
#pragma omp simd
    for (int64_t system = 0; system < systems; system++) {
        records->methods[system] = method;
        records->pivots[system] = MPS_PIVOTS_SHARED;
    }
}

/* Runs the installed method on packed vectors, and leaves every system with its verdict. */
static mps_status attempt(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                          int64_t first, const mps_solve_options *how, bool is_stale,
                          mps_solve_report *report) {
    mps_context *context = solver->context;
    const mps_judge_kernels *kernels = mps_judge_kernels_for(context, solver->dtype);
    const mps_records *records = solver->records;
    const int64_t systems = report->columns * report->members;
    const mps_step shape = {.rows = solver->rows,
                            .members = report->members,
                            .columns = report->columns,
                            .all_reduce = solver->all_reduce};
    mps_judge_job job = {.b = mps_operand_of(b),
                         .x = mps_operand_of(x),
                         .tally = records->tally,
                         .tolerance = {solver->options.rtol, solver->options.atol},
                         .a.is_shared = solver->members == 1,
                         .has_guess = how->has_guess,
                         .active = how->active,
                         .faults = solver->faults + first};
    if (job.active)
        MPS_TRY(MPS_SEND(context, report->members, &job.active));
    job.b.member_stride = job.x.member_stride = 1;
    mps_step flat = shape;
    flat.is_flat = shape.columns == 1;
    MPS_TRY(kernels->open(context, flat, &job));
    if (how->has_guess)
        MPS_TRY(kernels->settle(context, shape, &job));

    mps_task task = {.solver = solver,
                     .op = how->op,
                     .first = first,
                     .b = for_task(solver, b),
                     .x = for_task(solver, x),
                     .has_guess = how->has_guess,
                     .is_stale = is_stale,
                     .tally = records->tally,
                     .seen = records->status,
                     .pivots = records->pivots};
    task.tally.pitch = mps_task_members(&task);
    /* A direct method changes the labels. For any other, the host writes them as a GPU works. */
    const mps_part method = solver->method;
    if (method.plugin->is_direct)
        label_systems(records, systems, report->method);
    MPS_TRY(MPS_IN_WORKSPACE(context, method.plugin->solve(&task, method.state)));
    if (!method.plugin->is_direct)
        label_systems(records, systems, report->method);
    MPS_TRY(mps_records_fetch(solver, systems));
    if (any_is_open(records, systems)) {
        MPS_TRY(mps_task_judge(&task, MPS_MEMBER_ITERATION_LIMIT, NULL));
        MPS_TRY(mps_records_fetch(solver, systems));
    }
    report->failed = count_failures(records, systems);
    return report->failed ? kernels->settle(context, shape, &job) : MPS_SUCCESS;
}

/* Lets the preconditioner find that it has gone stale. The failures have spoilt any guess. */
static mps_status review(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                         int64_t first, mps_solve_options how, mps_solve_report *report) {
    const mps_part precond = solver->precond;
    int32_t has_gone_stale = precond.plugin->review(precond.state, report);
    MPS_TRY(mps_solver_agree(solver, &has_gone_stale, MPS_SPACE_HOST, 1));
    if (!has_gone_stale)
        return MPS_SUCCESS;
    solver->is_refreshed = false;
    if (!report->failed)
        return MPS_SUCCESS;
    bool is_stale = false;
    how.has_guess = false;
    MPS_TRY(mps_solver_prepare(solver, false, &is_stale));
    MPS_TRY(attempt(solver, b, x, first, &how, is_stale, report));
    precond.plugin->review(precond.state, report);
    return MPS_SUCCESS;
}

static mps_status name_first_failure(mps_context *context, const mps_solve_report *report) {
    int64_t first = 0;
    while (!mps_member_has_failed(report->status[first]))
        first++;
    return MPS_FAIL(context, MPS_ERROR_UNSOLVED,
                    "%" PRId64 " of %" PRId64
                    " systems were not solved; the first is member %" PRId64 ", column %" PRId64
                    ": %s after %d iterations of \"%s\", with a residual of %.2g",
                    report->failed, report->columns * report->members, first % report->members,
                    first / report->members, mps_member_status_name(report->status[first]),
                    report->iterations[first], mps_method_name(report->methods[first]),
                    report->residual[first]);
}

static mps_status solve_packed(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                               int64_t first, const mps_solve_options *how, bool is_stale,
                               mps_solve_report *report) {
    const mps_records *records = solver->records;
    const int64_t systems = report->columns * report->members;
    MPS_TRY(attempt(solver, b, x, first, how, is_stale, report));
    if (!is_stale && !solver->is_cancelled && solver->precond.plugin->review)
        MPS_TRY(review(solver, b, x, first, *how, report));
    solver->has_broken_down |= mps_any_broke_down(report);
    report->repivoted = report->method == MPS_METHOD_LU ? count_repivoted(records, systems) : 0;
    report->schedule = solver->schedule;
    if (!report->failed || solver->is_cancelled || solver->options.method != MPS_METHOD_AUTO)
        return MPS_SUCCESS;
    MPS_TRY(mps_solver_retry(solver, how->op, b, x, report));
    mps_solver_learn(solver, report);
    return MPS_SUCCESS;
}

mps_status mps_solve_members(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                             int64_t first, const mps_solve_options *how, bool is_stale,
                             mps_solve_report *report) {
    mps_context *context = solver->context;
    const int64_t columns = x->view.extent[MPS_COLUMNS], members = x->view.extent[MPS_MEMBERS];
    MPS_TRY(mps_records_reserve(solver, columns, members));
    *report = (mps_solve_report){.columns = columns,
                                 .members = members,
                                 .status = solver->records->status,
                                 .iterations = solver->records->iterations,
                                 .residual = solver->records->residual,
                                 .methods = solver->records->methods,
                                 .method = solver->choice.method,
                                 .precond = solver->choice.precond,
                                 .pivots = solver->records->pivots};
    if (columns * members == 0)
        return MPS_SUCCESS;

    mps_vector packed_b, packed_x;
    MPS_TRY(pack_operand(context, b, x, !mps_view_overlap(&b->view, &x->view), true, &packed_b));
    MPS_TRY(pack_operand(context, x, x, true, how->has_guess || how->active, &packed_x));
    MPS_TRY(solve_packed(solver, &packed_b, &packed_x, first, how, is_stale, report));
    if (packed_x.view.data != x->view.data)
        MPS_TRY(mps_view_copy_trusted(context, &x->view, &packed_x.view));
    return MPS_SUCCESS;
}

static mps_status solve(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                        mps_solve_options how, mps_solve_report *report) {
    mps_context *context = solver->context;
    bool is_stale = false;
    if (how.op == MPS_OP_ADJOINT && !mps_is_complex(solver->dtype))
        how.op = MPS_OP_TRANSPOSE;
    solver->is_cancelled = false;
    solver->systems_before = solver->systems_after = 0;
    solver->monitored_at = omp_get_wtime();
    solver->schedule = MPS_SCHEDULE_WIDE;
    MPS_TRY(mps_solver_prepare(solver, how.keep_preconditioner, &is_stale));
    MPS_TRY(how.rows ? mps_solve_rows(solver, b, x, how, is_stale, report)
                     : mps_solve_members(solver, b, x, 0, &how, is_stale, report));
    return mps_context_fence(context);
}

mps_status mps_solver_solve(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                            const mps_solve_options *options, mps_solve_report *report) {
    if (!solver)
        return MPS_ERROR_ARGUMENT;
    const mps_solve_options how = options ? *options : (mps_solve_options){0};
    mps_solve_report result = {0};
    mps_status status = check_operands(solver, b, x, &how);
    if (status == MPS_SUCCESS)
        status = MPS_IN_WORKSPACE(solver->context, solve(solver, b, x, how, &result));
    if (report)
        *report = status == MPS_SUCCESS ? result : (mps_solve_report){0};
    MPS_TRY(status);
    if (solver->is_cancelled)
        return MPS_FAIL(solver->context, MPS_ERROR_CANCELLED,
                        "the monitor cancelled the solve, with %" PRId64 " systems unsolved",
                        result.failed);
    return result.failed ? name_first_failure(solver->context, &result) : MPS_SUCCESS;
}
