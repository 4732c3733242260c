/* The rounds of a Krylov solve: picks the schedule, and works through the systems in groups. */
#include "solve/krylov/wide.h"

MPS_KERNEL_FAMILY(mps_resident_kernels)

typedef struct krylov {
    mps_method method;
    mps_part precond;
    bool is_resident;
} krylov;

static int64_t lanes_of(const mps_task *task) {
    return task->x.view.extent[mps_lane_axis(task->solver)];
}

static mps_round round_of(const mps_task *task, const krylov *how) {
    const mps_solver *solver = task->solver;
    const mps_solver_options *options = &solver->options;
    const int64_t most = solver->patience ? mps_min(solver->patience, options->max_iterations)
                                          : options->max_iterations;
    const int64_t dimension = solver->all_reduce ? options->restart : mps_max(solver->rows, 1);
    mps_round round = {.method = how->method,
                       .rows = solver->rows,
                       .lanes = lanes_of(task),
                       .b = mps_lane_operand(solver, &task->b),
                       .x = mps_lane_operand(solver, &task->x),
                       .starts_from_b = !task->has_guess,
                       .conjugates = task->op == MPS_OP_ADJOINT,
                       .tally = task->tally,
                       .tolerance = {options->rtol, options->atol},
                       .max_iterations = (int32_t)most,
                       .restart = (int32_t)mps_min(options->restart, dimension)};
    if (how->precond.plugin->diagonal) {
        const mps_view *all = &how->precond.plugin->diagonal(how->precond.state)->view;
        const mps_vector part = {
            mps_view_part(all, MPS_MEMBERS, task->first, mps_task_members(task))};
        round.diagonal = mps_operand_of(&part);
    }
    return round;
}

static mps_status solve_resident(const mps_task *task, const krylov *how) {
    const mps_round round = round_of(task, how);
    mps_entries entries;
    MPS_TRY(mps_task_entries(task, &entries));
    return mps_resident_kernels_for(task->solver->context, task->solver->dtype)
        ->run(task, &round, &entries);
}

static mps_status solve_wide(const mps_task *task, const krylov *how) {
    mps_solver *solver = task->solver;
    mps_round round = round_of(task, how);
    mps_vector residual;
    mps_wide wide;
    MPS_TRY(mps_task_take_vector(task, &residual));
    round.r = mps_lane_operand(solver, &residual);
    MPS_TRY(mps_wide_open(task, &round, how->precond, &wide));
    if (task->has_guess)
        MPS_TRY(mps_task_judge(task, MPS_RUNNING, &residual));
    for (int64_t running = round.lanes; running > 0 && mps_task_proceed(task, wide.iterations);) {
        MPS_TRY(mps_wide_run(&wide));
        MPS_TRY(mps_task_judge(task, MPS_RUNNING, &residual));
        MPS_TRY(mps_task_poll(task, &running));
        round.starts_from_b = false;
    }
    return MPS_SUCCESS;
}

/* The lanes of a group: whole tiles whose scratch fits the budget. On the host, the wide schedule
 * takes no more than fill the threads' caches, unless they are to share messages. */
static int64_t choose_group(const mps_task *task, const krylov *how) {
    const mps_solver *solver = task->solver;
    const mps_context *context = solver->context;
    mps_round round = round_of(task, how);
    round.rows = mps_max(round.rows, solver->distribution.most_rows);
    const int64_t scalars =
        how->is_resident ? mps_resident_kernels_for(context, solver->dtype)
                               ->lane_scalars(context, &round, solver->matrix->graph->host.entries)
                         : round.rows + mps_wide_scalars(&round, how->precond);
    int64_t budget = solver->options.workspace_bytes;
    if (!mps_on_gpu(context) && !how->is_resident && !solver->all_reduce)
        budget = mps_min(budget, context->cache_bytes * context->threads);
    const int64_t tile = mps_solver_tile(solver);
    const int64_t tile_bytes = mps_max(scalars, 1) * tile * (int64_t)mps_dtype_size(solver->dtype);
    return tile * mps_max(1, mps_min(budget / tile_bytes, mps_ceil_div(round.lanes, tile)));
}

static mps_status solve_in_groups(const mps_task *task, const krylov *how) {
    mps_solver *solver = task->solver;
    const bool is_shared = solver->members == 1;
    const int64_t lanes = lanes_of(task), group = choose_group(task, how);
    int64_t running = 0;
    const bool has_groups = group < lanes || (!is_shared && mps_task_columns(task) > 1);
    const mps_monitor monitor = solver->options.monitor;
    if (monitor.proceed && (has_groups || monitor.interval <= 0)) /* to count those still to come */
        MPS_TRY(mps_task_poll(task, &running));
    for (int64_t column = 0; column < (is_shared ? 1 : mps_task_columns(task)); column++)
        for (int64_t first = 0; first < lanes && mps_task_proceed(task, 0); first += group) {
            const int64_t count = mps_min(group, lanes - first);
            const mps_task part = is_shared ? mps_task_part(task, first, count, 0, 1)
                                            : mps_task_part(task, column, 1, first, count);
            MPS_TRY(MPS_IN_WORKSPACE(solver->context,
                                     (how->is_resident ? solve_resident : solve_wide)(&part, how)));
        }
    return MPS_SUCCESS;
}

mps_status mps_krylov_solve(const mps_task *task, mps_method method, mps_part precond) {
    const krylov how = {method, precond, false};
    return solve_in_groups(task, &how);
}

static mps_status solve(const mps_task *task, void *state) {
    (void)state;
    mps_solver *solver = task->solver;
    krylov how = {solver->choice.method, solver->precond, false};
    const mps_round round = round_of(task, &how);
    const bool can_reside =
        !solver->product.apply && !solver->all_reduce && !solver->precond.plugin->apply;
    how.is_resident = solver->options.schedule == MPS_SCHEDULE_RESIDENT;
    if (how.is_resident && !can_reside)
        return MPS_FAIL(solver->context, MPS_ERROR_ARGUMENT,
                        "the resident schedule needs a whole matrix in one process, and Jacobi or "
                        "no preconditioner");
    /* Only the wide schedule comes up for air often enough for a monitor with no interval. */
    const mps_monitor monitor = solver->options.monitor;
    if (solver->options.schedule == MPS_SCHEDULE_AUTO && can_reside &&
        (!monitor.proceed || monitor.interval > 0))
        how.is_resident = mps_resident_kernels_for(solver->context, solver->dtype)
                              ->pays(solver->context, &round, solver->matrix->graph->host.entries);
    solver->schedule = how.is_resident ? MPS_SCHEDULE_RESIDENT : MPS_SCHEDULE_WIDE;
    return solve_in_groups(task, &how);
}

#define PLUGIN(method, constant, has_basis)                                                        \
    const mps_plugin mps_##method = {.name = #method, .solve = solve};
MPS_KRYLOV_METHODS(PLUGIN)
